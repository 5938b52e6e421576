package admit

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// applyLimitRanges gives a pod the namespace's defaults, and reports the first bound that it then breaks.
func (c *checker) applyLimitRanges(pod workload.AdmittedPodSet) []finding.Finding {
	objects, _ := c.api.List(c.ctx, workload.LimitRangeKind, c.Namespace) // only those that are known apply
	limitRanges := untyped.ConvertAll[corev1.LimitRange](objects)
	workload.ApplyLimitRanges(&pod.Pod.Spec, limitRanges)
	for _, limitRange := range limitRanges {
		for _, limit := range limitRange.Spec.Limits {
			for _, resources := range boundBy(limit, pod.Pod) {
				if broken := brokenBound(limit, *resources); broken != "" {
					return []finding.Finding{finding.New(finding.PreflightAdmission, pod.LocateResources(),
						"the LimitRange %s refuses the pods of %s: %s; ask for what it allows", finding.Quote(limitRange.Name), pod, broken)}
				}
			}
		}
	}
	return checkRequests(pod, limitRanges)
}

// explainByLimitRanges words a refusal of a pod's resources, since the API server does not name the LimitRange.
func (c *checker) explainByLimitRanges(pods *workload.PodSet) []finding.Finding {
	pod := workload.AdmittedPodSet{QueuedPodSet: workload.QueuedPodSet{PodSet: pods}, Pod: &corev1.Pod{Spec: *pods.Spec.DeepCopy()}}
	workload.UseLimitsAsRequests(&pod.Pod.Spec)
	return c.applyLimitRanges(pod)
}

func boundBy(limit corev1.LimitRangeItem, pod *corev1.Pod) []*corev1.ResourceRequirements {
	switch limit.Type {
	case corev1.LimitTypeContainer:
		return workload.ResourcesOf(&pod.Spec)
	case corev1.LimitTypePod:
		whole := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
		return []*corev1.ResourceRequirements{{Requests: resourcehelper.PodRequests(pod, whole), Limits: resourcehelper.PodLimits(pod, whole)}}
	}
	return nil
}

// checkRequests reports the first request that does not go with its limit, which may be a LimitRange's default.
func checkRequests(pod workload.AdmittedPodSet, limitRanges []corev1.LimitRange) []finding.Finding {
	for i, container := range pod.Pod.Spec.Containers[:min(len(pod.Pod.Spec.Containers), len(pod.Spec.Containers))] {
		resourcesField := fmt.Sprintf("spec.containers[%d].resources.", i)
		for _, name := range slices.Sorted(maps.Keys(container.Resources.Limits)) {
			request, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			if _, isWritten := pod.Spec.Containers[i].Resources.Limits[name]; !isWritten && request.Cmp(limit) > 0 {
				return []finding.Finding{pod.Refusal(resourcesField+"requests", fmt.Sprintf(
					"the request of %s %s is above the default limit of %s from the LimitRange %s; set limits.%s to %s or more",
					&request, name, &limit, finding.Quote(workload.LimitRangeOf(name, limitRanges)), name, &request))}
			}
		}
		if list, problem := workload.RequestMismatch(container.Resources); problem != "" {
			return []finding.Finding{pod.Refusal(resourcesField+list, problem+"; set both to the same")}
		}
	}
	return nil
}

func brokenBound(limit corev1.LimitRangeItem, resources corev1.ResourceRequirements) string {
	for _, name := range slices.Sorted(maps.Keys(workload.FirstOf(limit.Min, limit.Max, limit.MaxLimitRequestRatio))) {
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
