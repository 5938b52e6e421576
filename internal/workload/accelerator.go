package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// The webhooks' match conditions say the same in CEL: see hack/generate.

// ImplicitDRAPrefix starts the resource by which a container asks for a device of any DeviceClass.
const ImplicitDRAPrefix = resourcev1.ResourceDeviceClassPrefix

// GPUShares are the annotations by which a pod asks its scheduler for a part of a GPU.
var GPUShares = []string{hardware.KAIGPUFraction, hardware.KAIGPUMemory}

// AsksForAccelerator reports a pod, or its template, with an extended resource, a DRA claim, or an annotation for a share of a GPU.
func AsksForAccelerator(template map[string]any) bool {
	spec := fieldpath.At[map[string]any](template, "spec")
	annotations := fieldpath.At[map[string]any](template, "metadata", "annotations")
	return len(fieldpath.At[[]any](spec, "resourceClaims")) > 0 ||
		slices.ContainsFunc(GPUShares, func(key string) bool { return annotations[key] != nil }) ||
		slices.ContainsFunc(untyped.ContainersOf(spec), namesAccelerator)
}

// MentionsAccelerator reports a value with a container anywhere in it that asks for one.
func MentionsAccelerator(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return namesAccelerator(value) || slices.ContainsFunc(slices.Collect(maps.Values(value)), MentionsAccelerator)
	case []any:
		return slices.ContainsFunc(value, MentionsAccelerator)
	}
	return false
}

func namesAccelerator(container map[string]any) bool {
	for _, list := range []string{"limits", "requests"} {
		for name, amount := range fieldpath.At[map[string]any](container, "resources", list) {
			if isAccelerator(name) && amount != nil && fmt.Sprint(amount) != "0" {
				return true
			}
		}
	}
	return false
}

// isAccelerator is also true of a slip such as "gpu", so that this is judged.
func isAccelerator(name string) bool {
	if !strings.Contains(name, "/") {
		return strings.Contains(strings.ToLower(name), "gpu")
	}
	return hardware.IsExtended(corev1.ResourceName(name)) || strings.HasPrefix(name, ImplicitDRAPrefix)
}
