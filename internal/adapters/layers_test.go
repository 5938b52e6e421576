package adapters_test

import (
	"go/build"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestTheStagesKnowNoKindAndNoPolicy(t *testing.T) {
	const module = "github.com/gantry-admission/gantry/"
	kinds := []string{"internal/adapters", "internal/api", "internal/workflow", "internal/upstream", "pkg/resolve"}
	beyondStages := slices.Concat(kinds, []string{"internal/policy", "internal/engine"})
	for name, barred := range map[string][]string{
		"workload": beyondStages, "admit": beyondStages, "queue": beyondStages, "place": beyondStages,
		"engine":  kinds,
		"cluster": {"internal/workload", "internal/admit", "internal/queue", "internal/place", "internal/engine", "internal/adapters", "internal/policy"},
	} {
		parsed, err := build.ImportDir(Root("internal", name), 0)
		NoError(t, err)
		for _, imported := range parsed.Imports {
			if slices.ContainsFunc(barred, func(prefix string) bool { return strings.HasPrefix(imported, module+prefix) }) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
}
