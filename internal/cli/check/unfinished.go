package check

import (
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/kinds"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A repository also holds runs that are never applied as they stand: kustomize's
// patches, and manifests with values that Flux or a script fills in.

func isRunKind(object map[string]any) bool {
	kind, _ := kinds.Find((&unstructured.Unstructured{Object: object}).GroupVersionKind())
	return kind.ValidatePath == kinds.RunPath
}

// withoutPatches leaves out the runs and runtimes in files that a kustomization among the documents names as patches.
func withoutPatches(documents []manifest.Document) []manifest.Document {
	patches := sets.New[string]()
	for _, d := range documents {
		if !strings.EqualFold(strings.TrimSuffix(filepath.Base(d.File), filepath.Ext(d.File)), "kustomization") {
			continue
		}
		for _, item := range slices.Concat(fieldpath.At[[]any](d.Object(), "patches"), fieldpath.At[[]any](d.Object(), "patchesStrategicMerge")) {
			name, _ := item.(string)
			if fields, isEntry := item.(map[string]any); isEntry {
				name = fieldpath.At[string](fields, "path")
			}
			patches.Insert(filepath.Join(filepath.Dir(d.File), name))
		}
	}
	return slices.DeleteFunc(slices.Clone(documents), func(d manifest.Document) bool { return patches.Has(d.File) && isRunKind(d.Object()) })
}

func isPlaceholder(value any) bool {
	text, _ := value.(string)
	return strings.Contains(text, "${") || strings.Contains(text, "{{")
}

// withoutPlaceholders lists as not checked what a run's verdict says of a value that is still to be filled in.
func withoutPlaceholders(s subject, verdict engine.Verdict) engine.Verdict {
	if !isRunKind(s.Object()) {
		return verdict
	}
	isOfPlaceholder := func(ruling engine.Ruling) bool {
		_, value := fieldpath.Follow(s.Object(), ruling.Path)
		return isPlaceholder(value) || !strings.HasPrefix(string(ruling.Rule), "image.") && (isPlaceholder(s.name) || isPlaceholder(s.namespace))
	}
	if !slices.ContainsFunc(verdict.Rulings, isOfPlaceholder) {
		return verdict
	}
	verdict.NotChecked = append(verdict.NotChecked, "values that are still to be filled in")
	verdict.Rulings = slices.DeleteFunc(verdict.Rulings, func(ruling engine.Ruling) bool {
		return isOfPlaceholder(ruling) || ruling.Rule == finding.PreflightUnverified // a placeholder has the wrong type
	})
	return verdict
}
