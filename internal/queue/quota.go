package queue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A dry-run shows only that a quota holds one pod. A run needs all of its pods at once.

var quotaKind = schema.GroupKind{Kind: "ResourceQuota"}

func (c *checker) readQuotas() []corev1.ResourceQuota {
	objects, err := c.cluster.List(c.ctx, quotaKind, c.Namespace)
	if len(objects) == 0 {
		c.Add(workload.Unanswered("the namespace's quotas", c.Path, err)...)
	}
	return untyped.ConvertAll[corev1.ResourceQuota](objects)
}

func (c *checker) checkPodQuotas(quotas []corev1.ResourceQuota) {
	for _, quota := range quotas {
		var concurrent []workload.AdmittedPodSet
		for _, pod := range c.admitted.PodSets {
			switch {
			case !inScope(quota.Spec, pod.Pod):
			case pod.RunsToCompletionFirst:
				c.checkQuota(quota, []workload.AdmittedPodSet{pod})
			default:
				concurrent = append(concurrent, pod)
			}
		}
		c.checkQuota(quota, concurrent)
	}
}

// checkQuota reports the tightest resource of which some pods need more than there is, or else more than is left.
func (c *checker) checkQuota(quota corev1.ResourceQuota, pods []workload.AdmittedPodSet) {
	hard := hardware.AmountsOf(quota.Spec.Hard)
	used := hardware.AmountsOf(quota.Status.Used)
	need := hardware.Amounts{}
	count := 0
	for _, pod := range pods {
		need.AddTimes(chargeOf(pod.Pod), pod.Count())
		count += pod.Count()
		if pod.Source == workload.Derived && !pod.IsRefused {
			c.checkDeclared(quota, pod)
		}
	}
	asks := func(name corev1.ResourceName) string {
		return fmt.Sprintf("the run needs %s %s for %s, and the ResourceQuota %s", hardware.FormatAmount(name, need[name]), name, finding.Plural(count, "pod"), finding.Quote(quota.Name))
	}
	for _, name := range tightestFirst(need, hard) {
		if need[name] > hard[name] {
			f := finding.New(finding.FitQuota, c.chargePath(pods, name, hard[name]), "%s allows %s; ask for less or for fewer nodes, or have the quota raised",
				asks(name), hardware.FormatAmount(name, hard[name]))
			f = f.UnknownIf(slices.ContainsFunc(pods, func(pod workload.AdmittedPodSet) bool { return slices.Contains(pod.DoubtfulRequests, resourceOf(name)) }))
			c.Add(f)
			return
		}
	}
	for _, name := range hard.Names() {
		if left := max(0, hard[name]-used[name]); need[name] > left && !c.IsStored {
			c.Add(finding.New(finding.FitBusy, c.chargePath(pods, name, left), "%s has %s of %s left now; wait for other pods to end, or ask for less",
				asks(name), hardware.FormatAmount(name, left), hardware.FormatAmount(name, hard[name])).AsNotNow())
			return
		}
	}
}

// tightestFirst returns the resources that are bounded, by the share of the need that their bound allows.
func tightestFirst(need, bounds hardware.Amounts) []corev1.ResourceName {
	names := bounds.Names()
	share := func(name corev1.ResourceName) float64 { return float64(bounds[name]) / float64(max(need[name], 1)) }
	slices.SortStableFunc(names, func(a, b corev1.ResourceName) int { return cmp.Compare(share(a), share(b)) })
	return names
}

// checkDeclared does what the quota's admission would, where that has not been asked.
func (c *checker) checkDeclared(quota corev1.ResourceQuota, pod workload.AdmittedPodSet) {
	if pod.Pod.Spec.Resources != nil {
		return
	}
	for _, name := range hardware.AmountsOf(quota.Spec.Hard).Names() {
		resource := resourceOf(name)
		if resource != corev1.ResourceCPU && resource != corev1.ResourceMemory {
			continue
		}
		for _, container := range slices.Concat(pod.Pod.Spec.Containers, pod.Pod.Spec.InitContainers) {
			declared := container.Resources.Requests
			if strings.HasPrefix(string(name), "limits.") {
				declared = container.Resources.Limits
			}
			if _, isSet := declared[resource]; !isSet {
				f := finding.New(finding.PreflightAdmission, pod.LocateResources(),
					"the ResourceQuota %s refuses the pods of %s, whose container %s does not set %s; set it, or give the namespace a LimitRange with a default",
					finding.Quote(quota.Name), pod, finding.Quote(container.Name), name)
				c.Add(f.UnknownIf(c.cluster.IsRemote())) // a webhook that was not heard may set it
				return
			}
		}
	}
}

// chargeOf returns what a pod uses up, under every name that a quota may give it.
func chargeOf(pod *corev1.Pod) hardware.Amounts {
	charge := hardware.Amounts{corev1.ResourcePods: 1000, "count/pods": 1000}
	for name, amount := range hardware.AmountsOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})) {
		charge[corev1.DefaultResourceRequestsPrefix+name] = amount
		if !hardware.IsExtended(name) {
			charge[name] = amount
		}
	}
	limits := hardware.AmountsOf(resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{}))
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		charge["limits."+name] = limits[name]
	}
	return charge
}

func resourceOf(inQuota corev1.ResourceName) corev1.ResourceName {
	return corev1.ResourceName(strings.TrimPrefix(strings.TrimPrefix(string(inQuota), "limits."), corev1.DefaultResourceRequestsPrefix))
}

// chargePath points at the request of a pod that is too much by itself, and otherwise at the number of nodes.
func (c *checker) chargePath(pods []workload.AdmittedPodSet, name corev1.ResourceName, allowed int64) *field.Path {
	for _, pod := range pods {
		if chargeOf(pod.Pod)[name] > allowed && !strings.HasSuffix(string(name), "pods") {
			return pod.LocateRequest(resourceOf(name))
		}
	}
	return c.SizePath()
}

// inScope is false for a scope that is not about pods, or not known.
func inScope(quota corev1.ResourceQuotaSpec, pod *corev1.Pod) bool {
	requirements := slices.Clone(ptr.Deref(quota.ScopeSelector, corev1.ScopeSelector{}).MatchExpressions)
	for _, scope := range quota.Scopes {
		requirements = append(requirements, corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists})
	}
	return !slices.ContainsFunc(requirements, func(r corev1.ScopedResourceSelectorRequirement) bool { return !meetsScope(r, pod) })
}

func meetsScope(r corev1.ScopedResourceSelectorRequirement, pod *corev1.Pod) bool {
	switch r.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return pod.Spec.ActiveDeadlineSeconds != nil
	case corev1.ResourceQuotaScopeNotTerminating:
		return pod.Spec.ActiveDeadlineSeconds == nil
	case corev1.ResourceQuotaScopeBestEffort:
		return isBestEffort(pod)
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !isBestEffort(pod)
	case corev1.ResourceQuotaScopePriorityClass:
		class := pod.Spec.PriorityClassName
		return map[corev1.ScopeSelectorOperator]bool{
			corev1.ScopeSelectorOpExists: class != "", corev1.ScopeSelectorOpDoesNotExist: class == "",
			corev1.ScopeSelectorOpIn: slices.Contains(r.Values, class), corev1.ScopeSelectorOpNotIn: !slices.Contains(r.Values, class),
		}[r.Operator]
	}
	return false
}

func isBestEffort(pod *corev1.Pod) bool {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{ExcludeOverhead: true})
	return requests.Cpu().IsZero() && requests.Memory().IsZero()
}
