package place

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/workload"
)

// Kueue chooses nodes from the top of a Topology down, as its default profile does: the best fit where the pods ask for a
// level, and otherwise the nodes that have the least room left.

// maxAssigningSteps bounds the turns times the nodes.
const maxAssigningSteps = 100_000

// domain is a block, a rack or a node.
type domain struct {
	// values are those of the levels from the widest down to its own.
	values []string
	room   int
	// A domain has either a node, or the leaves below it.
	node   *corev1.Node
	leaves []*domain
}

func newLeaf(capacity nodeCapacity, levels []string) *domain {
	leaf := &domain{node: capacity.node, room: capacity.room}
	for _, level := range levels {
		leaf.values = append(leaf.values, capacity.node.Labels[level])
	}
	return leaf
}

func byValues(a, b *domain) int { return slices.Compare(a.values, b.values) }

// domainsAt groups some leaves by their first values, down to a level.
func domainsAt(level int, leaves []*domain) (domains []*domain) {
	for _, leaf := range slices.SortedFunc(slices.Values(leaves), byValues) {
		values := leaf.values[:level+1]
		if len(domains) == 0 || !slices.Equal(domains[len(domains)-1].values, values) {
			domains = append(domains, &domain{values: values})
		}
		last := domains[len(domains)-1]
		last.room += leaf.room
		last.leaves = append(last.leaves, leaf)
	}
	return domains
}

// assignOneTurn returns the number of pods for each leaf that gets any, or nil if they do not fit.
func assignOneTurn(topology *workload.Topology, leaves []*domain, pods int) map[*domain]int {
	lowest := len(topology.Levels) - 1
	level := slices.Index(topology.Levels, topology.AskedLevel)
	if level < 0 {
		return fill(domainsAt(lowest, leaves), pods, leastFree)
	}
	holdsAll := func(d *domain) bool { return d.room >= pods }
	for level > 0 && !slices.ContainsFunc(domainsAt(level, leaves), holdsAll) {
		level--
	}
	for ; level < lowest; level++ {
		var below []*domain
		for _, chosen := range bestFit(domainsAt(level, leaves), pods) {
			below = append(below, chosen.leaves...)
		}
		leaves = below
	}
	return fill(domainsAt(lowest, leaves), pods, bestFit)
}

// fill gives each node that an algorithm chooses as many pods as it holds.
func fill(nodes []*domain, pods int, choose func([]*domain, int) []*domain) map[*domain]int {
	counts := map[*domain]int{}
	for _, node := range choose(nodes, pods) {
		counts[node.leaves[0]] = min(node.room, pods)
		pods -= node.room
	}
	if pods > 0 {
		return nil
	}
	return counts
}

// bestFit takes the largest domains, and for the last pods the smallest that holds them.
func bestFit(domains []*domain, pods int) (chosen []*domain) {
	slices.SortStableFunc(domains, func(a, b *domain) int { return cmp.Compare(b.room, a.room) })
	for i, largest := range domains {
		if largest.room >= pods {
			return append(chosen, smallestThatHolds(domains[i:], pods))
		}
		chosen = append(chosen, largest)
		pods -= largest.room
	}
	return chosen
}

// leastFree takes the smallest domain that holds all pods, or else the smallest ones until they are enough.
func leastFree(domains []*domain, pods int) (chosen []*domain) {
	if one := smallestThatHolds(domains, pods); one != nil {
		return []*domain{one}
	}
	slices.SortStableFunc(domains, func(a, b *domain) int { return cmp.Compare(a.room, b.room) })
	for _, smallest := range domains {
		if pods > 0 && smallest.room > 0 {
			chosen = append(chosen, smallest)
			pods -= smallest.room
		}
	}
	return chosen
}

func smallestThatHolds(domains []*domain, pods int) (smallest *domain) {
	for _, d := range domains {
		if d.room >= pods && (smallest == nil || d.room < smallest.room) {
			smallest = d
		}
	}
	return smallest
}
