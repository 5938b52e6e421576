package hardware

import (
	"hash/maphash"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Class is some nodes of one size and one state, with the same taints. They can differ in their
// other labels, and in what runs on them. Thousands of nodes are usually of a few classes.
type Class []*corev1.Node

// The labels that say what a node's GPUs are, or that it is still starting.
const (
	LabelGPUSharing  = "nvidia.com/gpu.sharing-strategy"
	LabelRegistered  = "karpenter.sh/registered"
	LabelInitialized = "karpenter.sh/initialized"
)

// likeness is what the nodes of a class have in common.
type likeness struct {
	allocatable, capacity, taints uint64
	advertised                    int64
	throughDRA                    int
	gpuCount, sharing             string
	registered, initialized       string
	isCordoned, isDown            bool
}

var seed = maphash.MakeSeed()

// Classes returns the fleet's nodes, sorted into classes.
func (f *Fleet) Classes() []Class { return f.classes() }

func (f *Fleet) sortIntoClasses() (classes []Class) {
	places := map[likeness]int{}
	for _, node := range f.Nodes {
		like := f.likenessOf(node)
		if _, isSeen := places[like]; !isSeen {
			places[like] = len(classes)
			classes = append(classes, nil)
		}
		classes[places[like]] = append(classes[places[like]], node)
	}
	return classes
}

func (f *Fleet) likenessOf(node *corev1.Node) likeness {
	like := likeness{
		allocatable: digest(node.Status.Allocatable), capacity: digest(node.Status.Capacity),
		advertised: f.advertised[node.Name], throughDRA: f.throughDRA[node.Name],
		gpuCount: node.Labels[LabelGPUCount], sharing: node.Labels[LabelGPUSharing],
		registered: node.Labels[LabelRegistered], initialized: node.Labels[LabelInitialized],
		isCordoned: node.Spec.Unschedulable, isDown: IsDown(node),
	}
	for _, taint := range node.Spec.Taints {
		taint.TimeAdded = nil
		like.taints += maphash.Comparable(seed, taint)
	}
	return like
}

// digest is a sum, which does not depend on the order of a map.
func digest(list corev1.ResourceList) (sum uint64) {
	for name, quantity := range list {
		sum += maphash.Comparable(seed, request{name: name, amount: Thousandths(quantity)})
	}
	return sum
}

// IsDown reports a node whose kubelet would start no pod, whatever that tolerates.
func IsDown(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
}
