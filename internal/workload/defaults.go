package workload

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// These are the defaults that a cluster gives pods and claims. The API server and Kueue apply those of a pod in different orders.

// LimitRangeKind is that of a namespace's defaults and bounds for resources.
var LimitRangeKind = schema.GroupKind{Kind: "LimitRange"}

// ResourcesOf returns those of a pod's containers and then its init containers, to be changed in place.
func ResourcesOf(spec *corev1.PodSpec) (all []*corev1.ResourceRequirements) {
	for _, containers := range [][]corev1.Container{spec.Containers, spec.InitContainers} {
		for i := range containers {
			all = append(all, &containers[i].Resources)
		}
	}
	return all
}

// UseLimitsAsRequests gives each container the requests that it lacks.
func UseLimitsAsRequests(spec *corev1.PodSpec) {
	for _, resources := range ResourcesOf(spec) {
		resources.Requests = FirstOf(resources.Requests, resources.Limits)
	}
}

// ApplyLimitRanges gives each container the limits and the requests that it lacks.
func ApplyLimitRanges(spec *corev1.PodSpec, limitRanges []corev1.LimitRange) {
	for _, limitRange := range limitRanges {
		defaults := containerDefaults(limitRange)
		for _, resources := range ResourcesOf(spec) {
			resources.Limits = FirstOf(resources.Limits, defaults.Limits)
			resources.Requests = FirstOf(resources.Requests, defaults.Requests)
		}
	}
}

// LimitRangeOf names the first one that has a default for a resource, or returns "".
func LimitRangeOf(name corev1.ResourceName, limitRanges []corev1.LimitRange) string {
	for _, limitRange := range limitRanges {
		if _, hasDefault := containerDefaults(limitRange).Requests[name]; hasDefault {
			return limitRange.Name
		}
	}
	return ""
}

// containerDefaults fills a LimitRange's own defaults in the API server's order, which one from a file still needs.
func containerDefaults(limitRange corev1.LimitRange) (defaults corev1.ResourceRequirements) {
	for _, item := range limitRange.Spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			defaults.Limits = FirstOf(defaults.Limits, item.Default, item.Max)
			defaults.Requests = FirstOf(defaults.Requests, item.DefaultRequest, item.Default, item.Max, item.Min)
		}
	}
	return defaults
}

// FirstOf takes each resource from the first list that has it.
func FirstOf(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range slices.Backward(lists) {
		maps.Copy(merged, list)
	}
	return merged
}

// DefaultStorageClass returns the one that a claim gets if it names none: the newest that is marked. It may be nil.
func DefaultStorageClass(classes []map[string]any) *storagev1.StorageClass {
	marked := slices.DeleteFunc(untyped.ConvertAll[storagev1.StorageClass](classes), func(class storagev1.StorageClass) bool {
		return class.Annotations["storageclass.kubernetes.io/is-default-class"] != "true" && class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] != "true"
	})
	if len(marked) == 0 {
		return nil
	}
	return new(slices.MaxFunc(marked, func(a, b storagev1.StorageClass) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
}
