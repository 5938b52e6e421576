package trainjob

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Trainer 2.2 replaces a container's resources with resourcesPerNode, and 2.3 merges
// the two key by key. Gantry does not know the release. So it follows 2.3, unless
// only 2.2 makes a valid pod, and warns where just one of them does.

func (r *Run) applyResources(p *Pod, container, given map[string]any) {
	own := fieldpath.At[map[string]any](container, "resources")
	path := r.Path.Child("trainer", "resourcesPerNode")
	if len(untyped.ObjectsAt(own, "claims")) > 0 || len(untyped.ObjectsAt(given, "claims")) > 0 {
		p.warn(path,
			"makes Trainer drop the container's resources.claims, so it gets none of those devices; remove it, and write the resources and the claims in the runtime")
	}
	merged := mergeResources(own, given)
	replaced := mergeResources(nil, given)
	mergedFault, replacedFault := mismatch(merged), mismatch(replaced)
	switch {
	case mergedFault != "" && replacedFault == "":
		p.warn(path,
			"is merged with the runtime's resources by Trainer 2.3, and then %s, which Kubernetes refuses; set both the request and the limit here", mergedFault)
		container["resources"] = replaced
		return
	case mergedFault == "" && replacedFault != "":
		p.warn(path, "replaces the runtime's resources in Trainer 2.2, and then %s, which Kubernetes refuses; set both the request and the limit here", replacedFault)
	}
	container["resources"] = merged
	for _, list := range []string{"limits", "requests"} {
		for name := range fieldpath.At[map[string]any](merged, list) {
			if fieldpath.At[any](given, "limits", name) == nil && fieldpath.At[any](given, "requests", name) == nil {
				p.MergedOnly = append(p.MergedOnly, corev1.ResourceName(name))
			}
		}
	}
}

func mergeResources(base, override map[string]any) map[string]any {
	merged := map[string]any{}
	for _, list := range []string{"limits", "requests"} {
		for _, source := range []map[string]any{base, override} {
			if amounts := fieldpath.At[map[string]any](source, list); len(amounts) > 0 {
				maps.Copy(untyped.Child(merged, list), amounts)
			}
		}
	}
	return merged
}

func mismatch(fields map[string]any) string {
	var resources corev1.ResourceRequirements
	_ = untyped.Convert(fields, &resources) // both sources have been decoded before
	_, problem := workload.RequestMismatch(resources)
	return problem
}
