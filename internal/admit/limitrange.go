package admit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// applyLimitRanges gives a pod the namespace's defaults, and reports the first bound that it breaks.
func (c *checker) applyLimitRanges(pod workload.AdmittedPodSet) []finding.Finding {
	objects, _ := c.api.List(c.ctx, schema.GroupKind{Kind: "LimitRange"}, c.Namespace) // only those that are known apply
	var limits []corev1.LimitRangeItem
	for _, limitRange := range untyped.ConvertAll[corev1.LimitRange](objects) {
		limits = append(limits, limitRange.Spec.Limits...)
	}
	var containers []*corev1.ResourceRequirements
	for _, list := range [][]corev1.Container{pod.Pod.Spec.Containers, pod.Pod.Spec.InitContainers} {
		for i := range list {
			containers = append(containers, &list[i].Resources)
		}
	}
	for _, limit := range limits {
		if limit.Type != corev1.LimitTypeContainer {
			continue
		}
		for _, container := range containers {
			// The API server fills a LimitRange's own defaults in this order.
			container.Limits = firstOf(container.Limits, limit.Default, limit.Max)
			container.Requests = firstOf(container.Requests, limit.DefaultRequest, limit.Default, limit.Max, limit.Min)
		}
	}

	for _, limit := range limits {
		var subjects []*corev1.ResourceRequirements
		switch limit.Type {
		case corev1.LimitTypeContainer:
			subjects = containers
		case corev1.LimitTypePod:
			whole := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
			subjects = append(subjects, &corev1.ResourceRequirements{
				Requests: resourcehelper.PodRequests(pod.Pod, whole), Limits: resourcehelper.PodLimits(pod.Pod, whole),
			})
		}
		for _, resources := range subjects {
			if broken := brokenBound(limit, *resources); broken != "" {
				return []finding.Finding{refusedByNamespace(pod.PodSet, broken)}
			}
		}
	}
	return nil
}

// firstOf takes each resource from the first list that has it.
func firstOf(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range slices.Backward(lists) {
		maps.Copy(merged, list)
	}
	return merged
}

func brokenBound(limit corev1.LimitRangeItem, resources corev1.ResourceRequirements) string {
	for _, name := range slices.Sorted(maps.Keys(firstOf(limit.Min, limit.Max, limit.MaxLimitRequestRatio))) {
		request := resources.Requests[name]
		ceiling, hasCeiling := resources.Limits[name]
		least, hasMin := limit.Min[name]
		most, hasMax := limit.Max[name]
		ratio, hasRatio := limit.MaxLimitRequestRatio[name]
		switch {
		case hasMin && request.Cmp(least) < 0:
			return fmt.Sprintf("the least %s per %s is %s, and its request is %s", name, limit.Type, &least, &request)
		case hasMax && !hasCeiling, hasRatio && !hasCeiling:
			return fmt.Sprintf("the %s per %s must have a limit", name, limit.Type)
		case hasMax && ceiling.Cmp(most) > 0:
			return fmt.Sprintf("the most %s per %s is %s, and its limit is %s", name, limit.Type, &most, &ceiling)
		case hasMax && request.Cmp(most) > 0:
			return fmt.Sprintf("the most %s per %s is %s, and its request is %s", name, limit.Type, &most, &request)
		case hasRatio && ceiling.AsApproximateFloat64() > ratio.AsApproximateFloat64()*request.AsApproximateFloat64()*1.0001:
			return fmt.Sprintf("the limit of %s per %s may be %s times its request, and they are %s and %s", name, limit.Type, &ratio, &ceiling, &request)
		}
	}
	return ""
}
