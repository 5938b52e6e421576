package place

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Most workloads have no target. Most of a cluster's nodes are of no use to one and explain
// nothing, and those that it needs may not exist until an autoscaler sees its pods.

// mayGainNodes reports signs of an autoscaler.
func (c *checker) mayGainNodes() bool {
	if declared := c.cluster.Declared; declared != nil && len(declared.Pools) > 0 {
		return true
	}
	grows := pools.MayGrow(c.ctx, c.cluster, c.fleet.Cluster)
	c.Add(workload.Unanswered("whether the cluster has an autoscaler", c.Path, c.ctx.Err())...)
	return grows
}

// unlessNodesCome is for the faults that rest on what only a node that exists can tell, such as its NUMA zones.
func (c *checker) unlessNodesCome(faults []finding.Finding) []finding.Finding {
	if len(faults) == 0 || !c.Placement.IsAnywhere() || !c.mayGainNodes() {
		return faults
	}
	for i := range faults {
		faults[i] = faults[i].WithNote("unless the cluster's autoscaler adds nodes that suit it").AsUnknown()
	}
	return faults
}

// explainAnywhere speaks only of the nodes of the kind that a pod asks for.
func (a attempt) explainAnywhere(failure fitError) finding.Finding {
	if len(failure.capacities) == 0 {
		return finding.New(finding.FitNodeCount, a.Path, "the cluster has no nodes, so the pods would wait; ask its administrator for some").AsNotNow()
	}
	selected := capacitiesWhere(failure.capacities, func(capacity nodeCapacity) bool {
		return capacity.limit.cause != notSelected && capacity.limit.cause != otherFlavor
	})
	if len(selected) == 0 {
		return a.explain(failure)
	}
	ofKind := selected
	for _, name := range failure.resources {
		if !hardware.IsExtended(name) {
			continue
		}
		having := capacitiesWhere(ofKind, func(capacity nodeCapacity) bool {
			return a.mayHave(capacity.node, name) || failure.isThroughDRA(name, capacity.node) && failure.throughDRA[name].mayBeOn(capacity.node, a.fleet)
		})
		if len(having) == 0 {
			return a.lacksResource(failure.podSet, name, bestEquippedFirst(ofKind))
		}
		ofKind = having
	}
	if failure.claims != nil && failure.claims.classes != nil {
		having := capacitiesWhere(ofKind, func(capacity nodeCapacity) bool { return len(failure.claims.devices.Slices(capacity.node.Name)) > 0 })
		if len(having) == 0 {
			return a.lacksDevices(failure.podSet, failure.claims, bestEquippedFirst(ofKind)).AsUnknown() // its driver may be starting
		}
		ofKind = having
	}
	// A node that is of no use can still be the obstacle, as a domain of a topology spread.
	fewer := worthExplaining(ofKind, failure.count)
	if room, _ := failure.roomIn(fewer); room < failure.count || failure.beside != nil {
		failure.capacities = fewer
	}
	return a.explain(failure)
}

func capacitiesWhere(capacities []nodeCapacity, holds func(nodeCapacity) bool) []nodeCapacity {
	return slices.DeleteFunc(slices.Clone(capacities), func(capacity nodeCapacity) bool { return !holds(capacity) })
}

func (c *checker) mayHave(node *corev1.Node, name corev1.ResourceName) bool {
	have, known := c.fleet.Allocatable(node, name)
	return have > 0 || !known || c.fleet.Awaited(node, name) > 0
}

// bestEquippedFirst returns the nodes so that a hint comes from the one with the most kinds of resource.
func bestEquippedFirst(capacities []nodeCapacity) []*corev1.Node {
	nodes := make([]*corev1.Node, len(capacities))
	for i, capacity := range capacities {
		nodes[i] = capacity.node
	}
	slices.SortStableFunc(nodes, func(a, b *corev1.Node) int { return len(b.Status.Allocatable) - len(a.Status.Allocatable) })
	return nodes
}

// worthExplaining leaves out the control plane. Where some nodes have room, it also leaves out
// those that are too small, and closed ones that would be too few even if they were open.
func worthExplaining(capacities []nodeCapacity, count int) []nodeCapacity {
	workers := capacitiesWhere(capacities, func(capacity nodeCapacity) bool {
		_, isControlPlane := capacity.node.Labels["node-role.kubernetes.io/control-plane"]
		return !isControlPlane || capacity.room > 0
	})
	if len(workers) == 0 {
		return capacities
	}
	open := capacitiesWhere(workers, func(capacity nodeCapacity) bool { return capacity.room > 0 })
	if len(open) == 0 {
		return workers
	}
	most := slices.MaxFunc(open, func(a, b nodeCapacity) int { return a.room - b.room }).room
	couldHold := capacitiesWhere(workers, func(capacity nodeCapacity) bool { return capacity.room > 0 || capacity.limit.cause != tooLittle })
	if most*len(couldHold) < count {
		return open
	}
	return couldHold
}

// nodesWithRoom returns those on which a pod fits, and whether none holds more than one.
func (c *checker) nodesWithRoom(set *podSet) (nodes []*corev1.Node, holdOneEach bool) {
	holdOneEach = true
	for _, capacity := range (attempt{checker: c, group: c.groups[0]}).capacities(set, nil) {
		if capacity.room > 0 {
			nodes = append(nodes, capacity.node)
		}
		holdOneEach = holdOneEach && capacity.room <= 1
	}
	return nodes, holdOneEach
}
