package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var appliers = map[string]struct{ create, update []string }{
	"client-side": {create: []string{"apply"}, update: []string{"apply"}},
	"server-side": {create: []string{"apply", "--server-side"}, update: []string{"apply", "--server-side", "--force-conflicts"}},
	"replace":     {create: []string{"create"}, update: []string{"replace"}},
}

func fromStdin(args []string, more ...string) []string {
	return append(append([]string{"-f", "-"}, args...), more...)
}

// drawEdit patches the metadata, or applies a field as a second manager. It returns that field as an edit, or "".
func drawEdit(t *rapid.T, u *harness.User, step int) (foreign string) {
	w := Workflow(t)
	switch edit := rapid.SampledFrom([]string{"", "labels", "annotations", "finalizers", "a second manager"}).Draw(t, "edit"); edit {
	case "finalizers":
		u.Patches(w, fmt.Sprintf("metadata: {finalizers: [example.com/f%d]}", step)).OK()
	case "labels", "annotations":
		u.Patches(w, fmt.Sprintf("metadata: {%s: {step: s%d}}", edit, step)).OK()
	case "a second manager":
		foreign = fmt.Sprint("spec.orchestration.execution.retryFailedGroups: ", step+1)
		u.Applies(Edit(t, w, "spec: ~", foreign), client.FieldOwner("second")).OK()
	}
	return foreign
}

func TestHistoryDoesNotMatter(t *testing.T) {
	Seeded(t, 6)
	for name, applier := range appliers {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			u, elsewhere := env.User(t), env.User(t)
			manifest := DrawManifest(t, false)
			u.MustKubectl(manifest, fromStdin(applier.create)...)
			foreign := ""
			for step := range 4 {
				const execution = "spec.orchestration.execution"
				hadExecution := Get(manifest, execution) != nil
				manifest = DrawManifest(t, false)
				foreign = cmp.Or(drawEdit(t, u, step), foreign)
				if name == "replace" || name == "client-side" && hadExecution && Get(manifest, execution) == nil {
					foreign = "" // kubectl itself removes it
				}
				u.MustKubectl(manifest, fromStdin(applier.update)...)

				fresh := Object(t, withoutWarnings(elsewhere.MustKubectl(manifest, fromStdin(applier.create, "--dry-run=server", "-o", "yaml")...)))
				if foreign != "" {
					crd.Workflow().Default(Edit(t, fresh, foreign))
				}
				stored := u.Reads(manifest).OK().Object
				Equal(t, "the spec", fresh["spec"], stored["spec"])
				Equal(t, "the render annotations", Stamps(fresh), Stamps(stored))
			}
		}))
	}
}

func withoutWarnings(output string) string { return output[strings.Index(output, "apiVersion: "):] }
