package workflow

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// doubtGuesses is for a Workflow whose overrides remain, and that has no nodes to match them against.
// A fault that an override might yet mend is not certain.
func doubtGuesses(r resolved, found []finding.Finding) []finding.Finding {
	if r.HasNodes() || !r.Parsed.HasOverrides() {
		return found
	}
	untouched := untouchedDependencies(r)
	for i, f := range found {
		switch Rules.Find(f.Rule).WithoutNodes {
		case rule.Warns:
			found[i] = f.AsUnknown()
		case rule.WarnsIfOverridden:
			found[i] = f.UnknownIf(!slices.ContainsFunc(untouched, func(path string) bool { return fieldpath.Within(f.Path, path) }))
		}
	}
	return found
}

// untouchedDependencies returns the paths of those that no override names.
func untouchedDependencies(r resolved) (paths []string) {
	identity := func(dependency any) [2]string {
		fields := asObject(dependency)
		return [2]string{fieldpath.At[string](fields, "kind"), fieldpath.At[string](fields, "metadata", "name")}
	}
	named := map[[2]string]bool{}
	for _, override := range fieldpath.At[[]any](r.Object, "spec", "overrides") {
		for _, dependency := range fieldpath.At[[]any](asObject(override), "dependencies") {
			named[identity(dependency)] = true
		}
	}
	for i, dependency := range fieldpath.At[[]any](r.Result.Spec, "dependencies") {
		if !named[identity(dependency)] {
			paths = append(paths, specPath.Child("dependencies").Index(i).String())
		}
	}
	return paths
}
