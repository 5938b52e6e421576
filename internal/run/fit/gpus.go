package fit

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/gantry-admission/gantry/internal/node/devices"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
)

type object = map[string]any

const gpuDeviceClass = "gpu.nvidia.com"

// gpuNeed is how many GPUs a pod asks for, and where it asks for the most.
type gpuNeed struct {
	count int64
	path  *field.Path
}

func gpusOf(pod *run.Pod, dependencies []run.Dependency) gpuNeed {
	total := resourcehelper.PodRequests(withRequests(pod.Spec), resourcehelper.PodResourcesOptions{})[devices.ResourceGPU]
	need := gpuNeed{count: total.Value(), path: largestRequest(pod, devices.ResourceGPU)}
	if claimed := claimedGPUs(pod.Spec, dependencies); claimed.count > need.count {
		return claimed
	}
	return need
}

// withRequests returns a pod whose missing requests are its limits, as the API server defaults them.
func withRequests(spec corev1.PodSpec) *corev1.Pod {
	defaulted := func(containers []corev1.Container) []corev1.Container {
		out := make([]corev1.Container, len(containers))
		for i, c := range containers {
			requests := corev1.ResourceList{}
			maps.Copy(requests, c.Resources.Limits)
			maps.Copy(requests, c.Resources.Requests)
			c.Resources.Requests = requests
			out[i] = c
		}
		return out
	}
	spec.Containers, spec.InitContainers = defaulted(spec.Containers), defaulted(spec.InitContainers)
	return &corev1.Pod{Spec: spec}
}

// largestRequest returns where in the manifest a pod asks for the most of a resource.
func largestRequest(pod *run.Pod, name corev1.ResourceName) *field.Path {
	at, most := "spec", int64(0)
	look := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			if amount := c.Resources.Limits[name]; amount.MilliValue() > most {
				at, most = fmt.Sprintf("spec.%s[%d].resources.limits[%s]", list, i, name), amount.MilliValue()
			}
			if amount := c.Resources.Requests[name]; amount.MilliValue() > most {
				at, most = fmt.Sprintf("spec.%s[%d].resources.requests[%s]", list, i, name), amount.MilliValue()
			}
		}
	}
	look("containers", pod.Spec.Containers)
	look("initContainers", pod.Spec.InitContainers)
	path, _ := pod.Locate(at)
	return path
}

// claimedGPUs counts the whole GPUs that a pod claims through the
// ResourceClaimTemplates among the dependencies.
func claimedGPUs(pod corev1.PodSpec, dependencies []run.Dependency) (need gpuNeed) {
	claims := map[string]int64{}
	for _, claim := range pod.ResourceClaims {
		if claim.ResourceClaimTemplateName != nil {
			claims[*claim.ResourceClaimTemplateName]++
		}
	}
	for _, written := range dependencies {
		dependency := written.Object
		times := claims[fieldpath.At[string](dependency, "metadata", "name")]
		if times == 0 || dependency["kind"] != "ResourceClaimTemplate" {
			continue
		}
		for j, item := range fieldpath.At[[]any](dependency, "spec", "spec", "devices", "requests") {
			request, _ := item.(object)
			if exactly := fieldpath.At[object](request, "exactly"); exactly != nil {
				request = exactly // before v1beta2 these fields are the request's own
			}
			if request["deviceClassName"] == gpuDeviceClass && request["allocationMode"] != "All" && request["adminAccess"] != true {
				need.count += times * min(max(1, fieldpath.At[int64](request, "count")), 1<<32)
				need.path = written.Path.Child("spec", "spec", "devices", "requests").Index(j)
			}
		}
	}
	return need
}
