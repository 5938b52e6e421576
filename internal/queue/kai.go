package queue

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// KAI leaves a pod Pending if its queue, or one above that, could never hold it.

const (
	kaiScheduler = "kai-scheduler"
	// LabelKAIQueue names the queue of a workload or of a pod.
	LabelKAIQueue = "kai.scheduler/queue"
	// firstGuaranteed is the lowest priority that KAI does not preempt. Such a workload must fit in the quota, and may not borrow.
	firstGuaranteed = 100
)

// kaiDefaults take the pods that name no queue, in KAI's later and earlier releases.
var kaiDefaults = []string{"default-queue", "default"}

type kaiQueue struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ParentQueue string              `json:"parentQueue"`
		Resources   map[string]kaiShare `json:"resources"`
	} `json:"spec"`
}

// kaiShare has -1 for no bound. KAI reads a bound that is not set as 0.
type kaiShare struct {
	Quota *float64 `json:"quota"`
	Limit *float64 `json:"limit"`
}

// kaiResources have KAI's name for each resource that it bounds, and its unit in thousandths.
var kaiResources = []struct {
	key, noun string
	name      corev1.ResourceName
	unit      float64
}{
	{key: "gpu", noun: "GPUs", name: hardware.ResourceGPU, unit: 1000},
	{key: "cpu", noun: "millicores", name: corev1.ResourceCPU, unit: 1},
	{key: "memory", noun: "MB of memory", name: corev1.ResourceMemory, unit: 1e9},
}

func (c *checker) checkKAIQueue() {
	podSets := c.podsOf(kaiScheduler)
	if len(podSets) == 0 {
		return
	}
	named := c.KAIQueue
	for _, pods := range podSets {
		if name := pods.Pod.Labels[LabelKAIQueue]; named.Name == "" && name != "" {
			named = workload.NamedQueue{Name: name, Path: pods.Locate.Path("metadata.labels[" + LabelKAIQueue + "]")}
		}
	}
	named.Path = cmp.Or(named.Path, c.LabelsPath.Key(LabelKAIQueue))
	objects, err := c.cluster.List(c.ctx, workload.KAIQueueKind, "")
	queues := map[string]kaiQueue{}
	for _, queue := range untyped.ConvertAll[kaiQueue](objects) {
		queues[queue.Name] = queue
	}
	isListed := func(name string) bool { return queues[name].Name != "" }
	name := named.Name
	if i := slices.IndexFunc(kaiDefaults, isListed); name == "" && i >= 0 {
		name = kaiDefaults[i]
	}
	// A webhook that was not heard may give the pods their label.
	isInDoubt := named.Name == "" && slices.ContainsFunc(podSets, func(pods workload.AdmittedPodSet) bool { return pods.Source != workload.DryRun })

	switch children := childrenOf(queues, name); {
	case !isListed(name) && err != nil:
		c.Add(workload.Unanswered("the KAI queue", named.Path, err)...)
	case name == "":
		c.Add(finding.New(finding.FitQueue, named.Path, "is not set, and KAI has no %s, so the pods would stay Pending; name a queue",
			finding.Quote(kaiDefaults[0])).UnknownIf(isInDoubt))
	case !isListed(name):
		c.Add(finding.New(finding.FitQueue, named.Path, "there is no KAI queue %s, so the pods would stay Pending; %s",
			finding.Quote(name), finding.Hint(name, untyped.Names(objects), "create it, or name a queue that exists")))
	case len(children) > 0:
		c.Add(finding.New(finding.FitQueue, named.Path, "the KAI queue %s is a parent, and only a queue without children runs jobs; use one of %s",
			finding.Quote(name), finding.List(children)).UnknownIf(isInDoubt))
	default:
		c.Add(workload.UnknownIf(c.checkKAIBounds(queues, name, named.Path, podSets), isInDoubt)...)
	}
}

func childrenOf(queues map[string]kaiQueue, parent string) (children []string) {
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		if queues[name].Spec.ParentQueue == parent {
			children = append(children, name)
		}
	}
	return children
}

// checkKAIBounds reports the first bound, of a queue or of one above it, that the pods could never keep.
func (c *checker) checkKAIBounds(queues map[string]kaiQueue, name string, path *field.Path, podSets []workload.AdmittedPodSet) []finding.Finding {
	needs := certainRequests(podSets)
	for _, pods := range podSets {
		if fraction, err := strconv.ParseFloat(pods.Pod.Annotations[hardware.KAIGPUFraction], 64); err == nil && fraction > 0 && fraction <= 1 {
			needs.AddTimes(hardware.Amounts{hardware.ResourceGPU: int64(fraction * 1000)}, pods.Count())
		}
	}
	for range queues { // parents could form a loop
		queue, isListed := queues[name]
		if !isListed || queue.Spec.Resources == nil {
			break
		}
		for _, resource := range kaiResources {
			need, share := float64(needs[resource.name])/resource.unit, queue.Spec.Resources[resource.key]
			asks := fmt.Sprintf("the run needs %s %s, and the KAI queue %s", strconv.FormatFloat(need, 'f', -1, 64), resource.noun, finding.Quote(name))
			exceeds := func(bound *float64) bool { return ptr.Deref(bound, 0) >= 0 && need > ptr.Deref(bound, 0) }
			// KAI's own examples leave out the bounds of CPU and memory.
			mayBeUnbounded := func(bound *float64) bool { return bound == nil && resource.name != hardware.ResourceGPU }
			switch {
			case exceeds(share.Limit):
				return []finding.Finding{finding.New(finding.FitQueue, path, "%s has a limit of %v; ask for less, or use another queue",
					asks, ptr.Deref(share.Limit, 0)).UnknownIf(mayBeUnbounded(share.Limit))}
			case c.isGuaranteed(podSets[0].Pod) && exceeds(share.Quota):
				return []finding.Finding{finding.New(finding.FitQueue, path, "%s has a quota of %v, which a run of priority %d or more may not exceed; ask for less, or use a lower priority",
					asks, ptr.Deref(share.Quota, 0), firstGuaranteed).UnknownIf(mayBeUnbounded(share.Quota))}
			}
		}
		name = queue.Spec.ParentQueue
	}
	return nil
}

// isGuaranteed is false where a label, and not the pod's priority, decides whether KAI may preempt it.
func (c *checker) isGuaranteed(pod *corev1.Pod) bool {
	all := labels.Merge(pod.Labels, c.Labels)
	return ptr.Deref(pod.Spec.Priority, 0) >= firstGuaranteed && !all.Has("kai.scheduler/preemptibility") && !all.Has("priorityClassName")
}
