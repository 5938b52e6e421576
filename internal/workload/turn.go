package workload

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// Turn is what a queue does with a workload when it admits it.
type Turn struct {
	// Choices are the ways in which the workload could be admitted. The first is the one that
	// the queue would take now. There is at least one, and each has all of the pod sets in their order.
	Choices [][]QueuedPodSet
	// HasUnknownChoices says that the queue may also give the pods other labels and tolerations.
	HasUnknownChoices bool
	// Preempts says that the queue ends other workloads to make room.
	Preempts bool
	// AddsNodes says that an admission check has nodes made for the workload.
	AddsNodes bool
	// RunsElsewhere says that the queue sends the workload to another cluster. MayRunElsewhere says that this is not known.
	RunsElsewhere, MayRunElsewhere bool
}

// Unqueued returns the turn of a workload to which no queue adds anything.
func Unqueued(w *Workload) Turn {
	choice := make([]QueuedPodSet, len(w.PodSets))
	for i, pods := range w.PodSets {
		choice[i].PodSet = pods
	}
	return Turn{Choices: [][]QueuedPodSet{choice}, RunsElsewhere: w.RunsElsewhere}
}

// Likeliest returns a pod set as the first choice has it.
func (t Turn) Likeliest(pods *PodSet) QueuedPodSet {
	return t.Choices[0][slices.IndexFunc(t.Choices[0], func(queued QueuedPodSet) bool { return queued.PodSet == pods })]
}

// HasTopology reports whether Kueue admits the workload only once it has found nodes for all of it.
func (t Turn) HasTopology() bool {
	return slices.ContainsFunc(t.Choices[0], func(pods QueuedPodSet) bool { return pods.Flavor.Topology != nil })
}

// MayDiffer reports whether the pods could get something else than the first choice gives them.
func (t Turn) MayDiffer() bool { return len(t.Choices) > 1 || t.HasUnknownChoices }

// QueuedPodSet is a pod set with what its queue adds.
type QueuedPodSet struct {
	*PodSet
	// Flavor has no name where the set is in no queue.
	Flavor Flavor
}

// Flavor is what Kueue's ResourceFlavors add to the pods that they admit.
type Flavor struct {
	Name        string
	NodeLabels  map[string]string
	Tolerations []corev1.Toleration
	// Topology is set where Kueue itself assigns the pods to nodes.
	Topology *Topology
}

// Topology is how Kueue's topology-aware scheduling places one pod set.
type Topology struct {
	Name string
	// Levels are node labels, the widest first. A node that lacks one is not used.
	Levels []string
	// AskedLevel is the one that the pods require or prefer, if any.
	AskedLevel string
	// HasSlices says that parts of the set have levels of their own.
	HasSlices   bool
	Colocations []Colocation
}

// Selects reports whether a node has the flavor's labels.
func (f Flavor) Selects(node *corev1.Node) bool {
	return labels.ValidatedSetSelector(f.NodeLabels).Matches(labels.Set(node.Labels))
}

// AssignsNodes reports whether Kueue chooses the very node of each pod. It then goes by the template's tolerations.
func (f Flavor) AssignsNodes() bool {
	return f.Topology != nil && slices.Contains(f.Topology.Levels, corev1.LabelHostname)
}

// AddTo gives a pod the flavor's labels as a node selector, and its tolerations. The pod may share its template's spec.
func (f Flavor) AddTo(pod *unstructured.Unstructured) {
	if len(f.NodeLabels) > 0 {
		selector := untyped.OwnChild(pod.Object, "spec", "nodeSelector")
		for key, value := range f.NodeLabels {
			selector[key] = value
		}
	}
	for _, toleration := range f.Tolerations {
		spec := untyped.OwnChild(pod.Object, "spec")
		spec["tolerations"] = append(slices.Clip(fieldpath.At[[]any](spec, "tolerations")), untyped.From(&toleration))
	}
}
