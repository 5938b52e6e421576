package preflight

// The API server accepts an object that names a class that does not exist. Its
// pod or its claim then stays Pending.

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// referenceFields maps the name of a field to the kind of object that it names.
var referenceFields = map[string]schema.GroupKind{
	"storageClassName":  {Group: "storage.k8s.io", Kind: "StorageClass"},
	"deviceClassName":   {Group: "resource.k8s.io", Kind: "DeviceClass"},
	"priorityClassName": {Group: "scheduling.k8s.io", Kind: "PriorityClass"},
	"runtimeClassName":  {Group: "node.k8s.io", Kind: "RuntimeClass"},
	"logProfileRef":     {Group: nvcre.Group, Kind: "LogProfile"},
}

// references finds those outside the pods, which are only known later.
func references(spec object) []*lookup {
	var found []*lookup
	for _, measurement := range []string{"goodputMeasurement", "bandwidthMeasurement"} {
		found = append(found, findReferences(fieldpath.At[any](spec, "jobTemplate", "spec", measurement), templatePath.Child("spec", measurement))...)
	}
	for i, item := range fieldpath.At[[]any](spec, "dependencies") {
		if dependency := item.(object); dependency["kind"] != runtimeKind.Kind {
			found = append(found, findReferences(dependency["spec"], specPath.Child("dependencies").Index(i).Child("spec"))...)
		}
	}
	return found
}

func podReferences(pod *run.Pod) []*lookup {
	found := findReferences(pod.Template["spec"], field.NewPath("spec"))
	for _, reference := range found {
		reference.path, _ = pod.Locate(reference.path.String())
	}
	return found
}

func findReferences(value any, path *field.Path) []*lookup {
	var found []*lookup
	switch value := value.(type) {
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name, _ := value[key].(string)
			if kind, refers := referenceFields[key]; refers && name != "" {
				found = append(found, &lookup{kind: kind, name: name, path: path.Child(key)})
			} else {
				found = append(found, findReferences(value[key], path.Child(key))...)
			}
		}
	case []any:
		for i, item := range value {
			found = append(found, findReferences(item, path.Index(i))...)
		}
	}
	return found
}

func checkTopologyKeys(in Input) []finding.Finding {
	var found []finding.Finding
	for _, section := range []string{"topology", "diagnose"} {
		key := fieldpath.At[string](in.Spec, "orchestration", section, "topologyKey")
		if key == "" || in.MadeUpNodes || len(in.Nodes.Nodes) == 0 || slices.ContainsFunc(in.Nodes.Nodes, func(n *corev1.Node) bool { return n.Labels[key] != "" }) {
			continue
		}
		found = append(found, finding.New(finding.PreflightReference, specPath.Child("orchestration", section, "topologyKey"),
			"no target node has the label %s; %s", finding.Quote(key),
			finding.Hint(key, slices.Collect(maps.Keys(in.Nodes.Nodes[0].Labels)), "label the nodes, or use a label that they have")))
	}
	return found
}
