package preflight

// The API server accepts an object that names a class that does not exist. Its
// pod or its claim then stays Pending.

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/run"
)

// referenceFields maps the name of a field to the kind of object that it names.
var referenceFields = map[string]schema.GroupKind{
	"storageClassName":  {Group: "storage.k8s.io", Kind: "StorageClass"},
	"deviceClassName":   {Group: "resource.k8s.io", Kind: "DeviceClass"},
	"priorityClassName": {Group: "scheduling.k8s.io", Kind: "PriorityClass"},
	"runtimeClassName":  {Group: "node.k8s.io", Kind: "RuntimeClass"},
	"logProfileRef":     {Group: nvcre.Group, Kind: "LogProfile"},
}

// Reference is the name of a cluster's object, and where it is written.
type Reference struct {
	kind schema.GroupKind
	name string
	path *field.Path
}

func podReferences(pod *run.Pod) []Reference {
	found := FindReferences(pod.Template["spec"], field.NewPath("spec"))
	for i, reference := range found {
		found[i].path, _ = pod.Locate(reference.path.String())
	}
	return found
}

// FindReferences returns those within a value.
func FindReferences(value any, path *field.Path) []Reference {
	var found []Reference
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, _ := value[key].(string)
			if kind, refers := referenceFields[key]; refers && name != "" {
				found = append(found, Reference{kind: kind, name: name, path: path.Child(key)})
			} else {
				found = append(found, FindReferences(value[key], path.Child(key))...)
			}
		}
	case []any:
		for i, item := range value {
			found = append(found, FindReferences(item, path.Index(i))...)
		}
	}
	return found
}
