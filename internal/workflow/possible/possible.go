// Package possible says what a Workflow could become on any nodes. The guards judge
// that, since the controller may find other nodes than Gantry did, and an override
// that fails today may apply tomorrow.
//
// Its images, dependencies and runtimes err on the side of too much: they go by
// what an override holds, and never by its condition.
package possible

import (
	"iter"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

var specPath = field.NewPath("spec")

// overrides yields each override with its path.
func overrides(spec map[string]any) iter.Seq2[*field.Path, map[string]any] {
	return func(yield func(*field.Path, map[string]any) bool) {
		for i, item := range fieldpath.At[[]any](spec, "overrides") {
			override, _ := item.(map[string]any)
			if !yield(specPath.Child("overrides").Index(i), override) {
				return
			}
		}
	}
}

// Dependency is a dependency, or a part that an override merges into one.
type Dependency struct {
	Object map[string]any
	Path   *field.Path
}

// Dependencies returns those of the spec and of every override.
func Dependencies(spec map[string]any) []Dependency {
	var all []Dependency
	collect := func(path *field.Path, holder map[string]any) {
		for i, item := range fieldpath.At[[]any](holder, "dependencies") {
			fields, _ := item.(map[string]any)
			all = append(all, Dependency{Object: fields, Path: path.Child("dependencies").Index(i)})
		}
	}
	collect(specPath, spec)
	for path, override := range overrides(spec) {
		collect(path, override)
	}
	return all
}

// Images returns every image that is written in the spec or in an override.
// [BlindOperations] can bring in others.
func Images(spec map[string]any) []image.Use {
	uses := image.InWorkflow(spec, specPath)
	for path, override := range overrides(spec) {
		uses = append(uses, image.InWorkflow(override, path)...)
	}
	for _, op := range operations(spec) {
		uses = append(uses, op.images()...)
	}
	return uses
}
