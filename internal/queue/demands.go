package queue

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kueue counts the templates. It knows nothing of what a webhook will add to a pod.

// demand is what one pod set needs of one resource group. It gets all of that from one flavor.
type demand struct {
	pods *workload.PodSet
	need hardware.Amounts
	// offered are the group's flavors, and flavors those of them that suit the pods, in the queue's order.
	offered []FlavorQuotas
	flavors []string
}

// counted is a pod set with the requests of one pod, as Kueue has them.
type counted struct {
	*workload.PodSet
	requests hardware.Amounts
	// certain leaves out the requests that may be lower or absent.
	certain hardware.Amounts
}

// countPodSets also returns the LimitRanges whose defaults it has used.
func (c *checker) countPodSets(config *kueueConfig) (podSets []counted, _ []corev1.LimitRange) {
	objects, err := c.cluster.List(c.ctx, workload.LimitRangeKind, c.Namespace)
	limitRanges := untyped.ConvertAll[corev1.LimitRange](objects)
	for _, pods := range c.PodSets {
		if pods.Count() == 0 {
			continue
		}
		pod := &corev1.Pod{Spec: *pods.Spec.DeepCopy()}
		pod.Spec.Overhead = c.overheadOf(pods)
		workload.ApplyLimitRanges(&pod.Spec, limitRanges)
		workload.UseLimitsAsRequests(&pod.Spec)
		certain := hardware.RequestsOf(pod)
		maps.DeleteFunc(certain, func(name corev1.ResourceName, _ int64) bool {
			mayHaveDefault := workload.IsUnreadable(err) && name != corev1.ResourcePods && !hardware.IsExtended(name)
			return mayHaveDefault || slices.Contains(pods.DoubtfulRequests, name)
		})
		podSets = append(podSets, counted{PodSet: pods, requests: config.count(hardware.RequestsOf(pod)), certain: config.count(certain)})
	}
	return podSets, limitRanges
}

// overheadOf is nil where the RuntimeClass is missing or unknown, which the stage admit reports.
func (c *checker) overheadOf(pods *workload.PodSet) corev1.ResourceList {
	name := ptr.Deref(pods.Spec.RuntimeClassName, "")
	var class nodev1.RuntimeClass
	if name == "" || cluster.GetInto(c.ctx, c.cluster, workload.RuntimeClassKind, "", name, &class) != nil {
		return pods.Spec.Overhead
	}
	return ptr.Deref(class.Overhead, nodev1.Overhead{}).PodFixed
}

// checkCovered reports the first resource for which the queue has no quota at all.
func (c *checker) checkCovered(queue *openQueue, config *kueueConfig, podSets []counted, limitRanges []corev1.LimitRange) {
	if config != nil && config.Resources.QuotaCheckStrategy == "IgnoreUndeclared" {
		return
	}
	var covered []string
	for _, group := range queue.Spec.ResourceGroups {
		for _, name := range group.CoveredResources {
			covered = append(covered, string(name))
		}
	}
	for _, pods := range podSets {
		for _, name := range pods.requests.Names() {
			if name == corev1.ResourcePods || slices.Contains(covered, string(name)) {
				continue
			}
			path, asks, fix := describeRequest(pods, name, limitRanges)
			f := finding.New(finding.FitQueue, path, "%s, and the ClusterQueue %s covers only %s, so Kueue never admits them; %s",
				asks, finding.Quote(queue.Name), finding.List(covered), fix)
			if config == nil {
				f = f.WithNote("unless Kueue's configuration leaves it out").AsUnknown()
			}
			c.Add(f.UnknownIf(pods.certain[name] == 0))
			return
		}
	}
}

// describeRequest says where a request comes from, and how to be rid of it.
func describeRequest(pods counted, name corev1.ResourceName, limitRanges []corev1.LimitRange) (_ *field.Path, asks, fix string) {
	written := &corev1.Pod{Spec: *pods.Spec.DeepCopy()}
	written.Spec.Overhead = nil // which admission has added, if it is a Pod
	workload.UseLimitsAsRequests(&written.Spec)
	if hardware.RequestsOf(written)[name] > 0 {
		return pods.LocateRequest(name), fmt.Sprintf("the pods of %s ask for %s", pods, name), "remove the request, or have it covered"
	}
	source := "Kueue's configuration"
	if limitRange := workload.LimitRangeOf(name, limitRanges); limitRange != "" {
		source = "the LimitRange " + finding.Quote(limitRange)
	} else if class := ptr.Deref(pods.Spec.RuntimeClassName, ""); class != "" && !hardware.IsExtended(name) {
		source = "the RuntimeClass " + finding.Quote(class)
	}
	return pods.LocateResources(), fmt.Sprintf("%s gives the pods of %s a request for %s", source, pods, name), "have it covered, or left out in Kueue's excludeResourcePrefixes"
}

// demandsOf returns them in the order in which Kueue assigns flavors.
func (c *checker) demandsOf(queue *openQueue, podSets []counted, onlyCertain bool) (demands []demand) {
	for _, pods := range podSets {
		requests := pods.requests
		if onlyCertain {
			requests = pods.certain
		}
		for _, group := range queue.Spec.ResourceGroups {
			d := demand{pods: pods.PodSet, need: hardware.Amounts{}, offered: group.Flavors}
			d.need.AddTimes(requests, pods.Count())
			maps.DeleteFunc(d.need, func(name corev1.ResourceName, _ int64) bool { return !slices.Contains(group.CoveredResources, name) })
			for _, flavor := range group.Flavors {
				if c.mismatch(queue, d.pods, flavor.Name) == "" {
					d.flavors = append(d.flavors, flavor.Name)
				}
			}
			if len(d.need) > 0 {
				demands = append(demands, d)
			}
		}
	}
	return demands
}

func asksFor(pods *workload.PodSet, name corev1.ResourceName) bool {
	pod := &corev1.Pod{Spec: *pods.Spec.DeepCopy()}
	workload.UseLimitsAsRequests(&pod.Spec)
	return hardware.RequestsOf(pod)[name] > 0
}

// mayTolerateMore reports pods that Kueue sees only after admission, in a queue that goes by their tolerations.
func (c *checker) mayTolerateMore(queue *openQueue) bool {
	hasTaints := func(flavor ResourceFlavor) bool { return len(flavor.Spec.NodeTaints) > 0 }
	return c.Queue.TakesPods() && slices.ContainsFunc(slices.Collect(maps.Values(queue.flavors)), hasTaints)
}

// mismatch says why Kueue passes over a flavor for a pod set, or is "". It compares only the labels that the flavor has.
func (c *checker) mismatch(queue *openQueue, pods *workload.PodSet, name string) string {
	flavor, isKnown := queue.flavors[name]
	if !isKnown {
		return ""
	}
	selector := maps.Clone(pods.Spec.NodeSelector)
	maps.DeleteFunc(selector, func(key, _ string) bool { return flavor.Spec.NodeLabels[key] == "" })
	affinity := hardware.RequiredAffinity(pods.Spec.Affinity, func(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
		return slices.DeleteFunc(slices.Clone(requirements), func(r corev1.NodeSelectorRequirement) bool { return flavor.Spec.NodeLabels[r.Key] == "" })
	})
	node := &corev1.Node{}
	node.Labels = flavor.Spec.NodeLabels
	if matches, err := nodeaffinity.NewRequiredNodeAffinity(selector, affinity).Match(node); !matches && err == nil {
		return "is for other nodes (" + labels.Set(node.Labels).String() + ")"
	}
	if c.Gap.Cause != finding.NoGap {
		return "" // the rest of the template may have any toleration or annotation
	}
	for _, taint := range flavor.Spec.NodeTaints {
		// Many clusters' admission gives a pod the toleration for each extended resource that it asks for.
		isAdded := c.Queue.TakesPods() && hardware.IsExtended(corev1.ResourceName(taint.Key)) && asksFor(pods, corev1.ResourceName(taint.Key))
		if !isAdded && !hardware.Tolerates(slices.Concat(pods.Spec.Tolerations, flavor.Spec.Tolerations), taint) {
			return "has the taint " + finding.Quote(taint.ToString()) + ", which their template does not tolerate"
		}
	}
	return topologyMismatch(queue, pods, flavor)
}
