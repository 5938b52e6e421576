package place

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// With topology-aware scheduling Kueue assigns each pod to a node. It goes by selectors, taints and resources alone, so it
// may choose a node that the scheduler then refuses. The pod waits there, even where another node would have taken it.

// checkAssignments warns of the first pod set that Kueue would now send to such a node.
func (c *checker) checkAssignments(podSets []*podSet) []finding.Finding {
	a := attempt{checker: c, group: c.groups[0], now: true}
	placed := map[*corev1.Node][]*podSet{}
	for _, set := range podSets {
		if !set.Flavor.AssignsNodes() || set.Flavor.Topology.HasSlices {
			return nil
		}
		assigned := assign(set.Flavor.Topology, a.capacities(set.asKueueSees(), placed), a.count(set), set.PodsPerTurn)
		if len(assigned) == 0 {
			return nil
		}
		if f, isRefused := a.refusalOf(set, assigned, placed); isRefused {
			return []finding.Finding{f}
		}
		for _, onNode := range assigned {
			placed[onNode.node] = append(placed[onNode.node], slices.Repeat([]*podSet{set}, onNode.room)...)
		}
	}
	return nil
}

func (set *podSet) asKueueSees() *podSet {
	seen := set.onlySelecting()
	seen.tolerations, seen.tolerates = set.tolerations, set.tolerates
	seen.resources, seen.requiredLabels = set.resources, set.requiredLabels
	return seen
}

// refusalOf holds an assignment against all of the scheduler's filters.
func (a attempt) refusalOf(set *podSet, assigned []nodeCapacity, placed map[*corev1.Node][]*podSet) (_ finding.Finding, isRefused bool) {
	for _, onNode := range assigned {
		capacity := a.capacityOf(set, onNode.node, true, nodeState{now: true, placed: placed})
		if capacity.room < onNode.room {
			return finding.New(finding.FitBusy, a.Queue.Path,
				"Kueue would send %s of %s to the node %s, and does not see that %s; keep the pods off that node with a node affinity",
				finding.Plural(onNode.room, "pod"), set, finding.Quote(onNode.node.Name), describeRefusal(capacity)), true
		}
	}
	if _, limit := set.roomIn(assigned); limit.cause == keptApart {
		return finding.New(finding.FitBusy, set.locate(limit.key),
			"Kueue would put several pods of %s in one %s, where this lets only one start; remove it, or have each pod ask for a whole node",
			set, finding.Quote(limit.key.label)), true
	}
	return finding.Finding{}, false
}

func describeRefusal(capacity nodeCapacity) string {
	switch capacity.limit.cause {
	case volumeElsewhere:
		return "their volume is not available there"
	case closedByNeighbours, keptApart:
		return "affinity to other pods rules it out"
	case portTaken:
		return fmt.Sprintf("the host port %d is free for %d", capacity.limit.port, capacity.room)
	case tooFewDevices:
		return fmt.Sprintf("it has DRA devices for %d", capacity.room)
	}
	return fmt.Sprintf("it has room for %d", capacity.room)
}

// assign returns the nodes that Kueue chooses, each with its number of pods as its room. It returns nil if they do not fit.
// Kueue admits podsPerTurn of them at a time, or all if that is 0.
func assign(topology *workload.Topology, capacities []nodeCapacity, pods, podsPerTurn int) (assigned []nodeCapacity) {
	var leaves []*domain
	for _, capacity := range capacities {
		if capacity.room > 0 {
			leaves = append(leaves, newLeaf(capacity, topology.Levels))
		}
	}
	perTurn := cmp.Or(podsPerTurn, pods)
	if perTurn == 0 || pods/perTurn*len(leaves) > maxAssigningSteps {
		return nil
	}
	taken := map[*domain]int{}
	for ; pods > 0; pods -= perTurn {
		turn := assignOneTurn(topology, leaves, min(pods, perTurn))
		if turn == nil {
			return nil
		}
		for leaf, count := range turn {
			leaf.room -= count
			taken[leaf] += count
		}
	}
	for _, leaf := range slices.SortedFunc(maps.Keys(taken), byValues) {
		assigned = append(assigned, nodeCapacity{node: leaf.node, room: taken[leaf]})
	}
	return assigned
}
