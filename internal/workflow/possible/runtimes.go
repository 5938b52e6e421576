package possible

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Runtime is one that a Workflow could take from the cluster.
type Runtime struct {
	Kind schema.GroupKind
	Name string
	// Path is where the name is written.
	Path *field.Path
}

func trainJobValues(spec map[string]any, keys ...string) []value {
	return values(spec, slices.Concat(nvcre.TrainJobKeys, keys)...)
}

// Runtimes pairs each name that the runtimeRef could have with each kind, the
// spec's own first. It leaves out the spec's dependencies, which no override can remove.
func Runtimes(spec map[string]any) []Runtime {
	var kinds []string
	for _, written := range trainJobValues(spec, "runtimeRef", "kind") {
		kind := cmp.Or(written.text, trainer.KindClusterRuntime)
		if (kind == trainer.KindRuntime || kind == trainer.KindClusterRuntime) && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	var runtimes []Runtime
	seen := sets.New("")
	for _, name := range trainJobValues(spec, "runtimeRef", "name") {
		if seen.Has(name.text) {
			continue
		}
		seen.Insert(name.text)
		for _, kind := range kinds {
			runtime := Runtime{Kind: schema.GroupKind{Group: trainer.Group, Kind: kind}, Name: name.text, Path: name.path}
			if !isDependency(spec, runtime) {
				runtimes = append(runtimes, runtime)
			}
		}
	}
	return runtimes
}

func isDependency(spec map[string]any, runtime Runtime) bool {
	return slices.ContainsFunc(fieldpath.At[[]any](spec, "dependencies"), func(item any) bool {
		fields, _ := item.(map[string]any)
		dependency := unstructured.Unstructured{Object: fields}
		return dependency.GetName() == runtime.Name && dependency.GroupVersionKind().GroupKind() == runtime.Kind
	})
}

// AlwaysSetsTrainerImage reports whether the TrainJob's image is sure to replace
// the runtime's. A patch of the label that marks the trainer's job can stop that.
func AlwaysSetsTrainerImage(spec map[string]any) bool {
	const label = "trainjob-ancestor-step"
	if mentions(spec["jobTemplate"], label) {
		return false
	}
	for _, override := range overrides(spec) {
		if mentions(override["jobTemplate"], label) || mentions(override["jobTemplatePatch"], label) {
			return false
		}
	}
	return !slices.ContainsFunc(trainJobValues(spec, "trainer", "image"), func(image value) bool { return image.text == "" })
}
