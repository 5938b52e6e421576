package workflow

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/rule"
)

// softenGuesses makes advisory what an override might yet mend, where overrides
// remain and there are no nodes to match them against.
func softenGuesses(review *engine.Review, s *subject) {
	if !isResolved(s) || hasNodes(s) || !s.parsed.HasOverrides() {
		return
	}
	untouched := untouchedDependencies(s)
	for i, f := range review.Findings {
		switch review.Policy.Rule(f.Rule).WithoutNodes {
		case rule.Warns:
			review.Findings[i].Advisory = true
		case rule.WarnsIfOverridden:
			holds := slices.ContainsFunc(untouched, func(path string) bool { return fieldpath.Within(f.Path, path) })
			review.Findings[i].Advisory = f.Advisory || !holds
		}
	}
}

// untouchedDependencies returns the paths of those that no override names.
func untouchedDependencies(s *subject) (paths []string) {
	identity := func(dependency any) [2]string {
		fields := asObject(dependency)
		return [2]string{fieldpath.At[string](fields, "kind"), fieldpath.At[string](fields, "metadata", "name")}
	}
	named := map[[2]string]bool{}
	for _, override := range fieldpath.At[[]any](s.manifest, "spec", "overrides") {
		for _, dependency := range fieldpath.At[[]any](asObject(override), "dependencies") {
			named[identity(dependency)] = true
		}
	}
	for i, dependency := range fieldpath.At[[]any](s.result.Spec, "dependencies") {
		if !named[identity(dependency)] {
			paths = append(paths, specPath.Child("dependencies").Index(i).String())
		}
	}
	return paths
}
