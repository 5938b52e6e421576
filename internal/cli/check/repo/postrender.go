package repo

import (
	"errors"
	"reflect"

	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// errNoPatchFile keeps kustomize from fetching one. A HelmRelease has no such field.
var errNoPatchFile = errors.New("a patch has a path")

// transform runs a kustomization's settings over some objects in memory. It returns them by their [idOf].
func transform(objects []Object, settings map[string]any) (map[string]map[string]any, error) {
	var resources []byte
	for _, o := range objects {
		encoded, _ := yaml.Marshal(o.Value) // it was decoded
		resources = append(append(resources, encoded...), "---\n"...)
	}
	for _, patch := range fieldpath.At[[]any](settings, "patches") {
		if fields, _ := patch.(map[string]any); fields["path"] != nil {
			return nil, errNoPatchFile
		}
	}
	settings["resources"] = []string{"rendered.yaml"}
	kustomization, _ := yaml.Marshal(settings)
	files := filesys.MakeFsInMemory()
	_ = files.WriteFile("/rendered.yaml", resources) // writing to memory does not fail
	_ = files.WriteFile("/kustomization.yaml", kustomization)
	built, err := withinLimits(func() ([]map[string]any, error) { return runKustomize("/", files, true) })
	byID := map[string]map[string]any{}
	for _, object := range built {
		byID[idOf(manifest.Document{Value: object})] = object
	}
	return byID, err
}

func idOf(d manifest.Document) string {
	return d.Group() + "/" + fieldpath.At[string](d.Object(), "metadata", "namespace") + "/" + nameOf(d)
}

// changedTo returns the object with other fields. Those that differ are located at a setting of an app.
func (o Object) changedTo(fields map[string]any, by appSettings) Object {
	changed := o
	changed.Document = manifest.Document{File: o.File, Value: fields}
	changed.locate = func(path string) manifest.Position {
		_, before := fieldpath.Follow(o.Value, path)
		if _, after := fieldpath.Follow(fields, path); !reflect.DeepEqual(before, after) {
			return by.app.Locate(by.path)
		}
		return o.Locate(path)
	}
	return changed
}
