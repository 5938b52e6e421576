package place

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// Most workloads fit with room to spare. That is shown class by class, without a look at every node.

// fitsApart reports whether each pod set can have nodes of its own. If not, they may still fit together.
func (a attempt) fitsApart(podSets []*podSet) bool {
	if !a.isWholeCluster() || slices.ContainsFunc(podSets, (*podSet).hasRulesAcrossNodes) {
		return false
	}
	unused := slices.Clone(a.fleet.Classes())
	for _, set := range podSets {
		left := a.count(set)
		for i := 0; i < len(unused) && left > 0; i++ {
			unused[i], left = a.fill(set, unused[i], left)
		}
		if left > 0 {
			return false
		}
	}
	return true
}

func (a attempt) isWholeCluster() bool {
	return a.Placement.IsAnywhere() && len(a.group) == len(a.fleet.Nodes)
}

// fill puts some pods on the first nodes of a class. It returns the other nodes, and how many pods found no room.
func (a attempt) fill(set *podSet, nodes hardware.Class, pods int) (rest hardware.Class, left int) {
	if len(nodes) == 0 {
		return nodes, pods
	}
	whenEmpty, _ := a.roomByResources(set, nodes[0], nil, a.now)
	if _, isTainted := set.untolerated(nodes[0], a.now); isTainted || whenEmpty == 0 {
		return nodes, pods
	}
	if !a.now && !set.tellsNodesApart() {
		room := a.capacityOf(set, nodes[0], true, nodeState{}).room
		if room == 0 {
			return nodes, pods
		}
		used := min(len(nodes), (pods+room-1)/room)
		return nodes[used:], pods - used*room
	}
	for len(nodes) > 0 && pods > 0 {
		pods -= a.capacityOf(set, nodes[0], true, nodeState{now: a.now}).room
		nodes = nodes[1:]
	}
	return nodes, pods
}

func (set *podSet) hasRulesAcrossNodes() bool {
	return len(set.antiAffinityKeys)+len(set.colocations)+len(set.spreads) > 0
}

// tellsNodesApart reports pods that go by what the nodes of a class need not share: their names, labels, volumes or devices.
func (set *podSet) tellsNodesApart() bool {
	spec := set.Pod.Spec
	return spec.NodeName != "" || spec.Affinity != nil || set.claims != nil ||
		len(spec.NodeSelector)+len(set.Flavor.NodeLabels)+len(set.requiredLabels)+len(set.volumes)+len(set.throughDRA) > 0
}

// samples returns nodes that stand for all that the workload may use, in size, taints and state.
func (c *checker) samples() []*corev1.Node {
	if !c.Placement.IsAnywhere() {
		return c.groups[0]
	}
	var samples []*corev1.Node
	for _, class := range c.fleet.Classes() {
		samples = append(samples, class[0])
	}
	return samples
}
