package place

// The pod sets of a workload may each fit alone, and still not beside each other.

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// maxSidePods bounds the pods that are placed one by one beside the largest set.
const maxSidePods = 16

// placeTogether puts each pod of the smaller sets where it costs the largest set the least room.
// That is exact for one such pod, such as an MPI launcher.
func (a attempt) placeTogether(podSets []*podSet) []fitError {
	main := slices.MaxFunc(podSets, func(x, y *podSet) int { return cmp.Or(a.count(x)-a.count(y), compareBools(x.IsMain, y.IsMain)) })
	var side []*podSet
	for _, set := range podSets {
		if set != main {
			side = append(side, slices.Repeat([]*podSet{set}, min(a.count(set), maxSidePods))...)
		}
	}
	side = side[:min(len(side), maxSidePods)]

	placed := map[*corev1.Node][]*podSet{}
	isTooLarge := len(side) > 1 && (a.exceedsSum(podSets) || a.exceedsPlaces(podSets))
	crowded := []fitError{{podSet: main, count: a.count(main), beside: slices.Compact(slices.Clone(side)), unproven: len(side) > 1 && !isTooLarge}}
	for _, set := range side {
		node := a.cheapestNode(set, main, placed)
		if node == nil {
			crowded[0].capacities = a.capacities(main, placed)
			return crowded
		}
		placed[node] = append(placed[node], set)
	}
	crowded[0].capacities = a.capacities(main, placed)
	if room, _ := main.roomIn(crowded[0].capacities); room < crowded[0].count || isTooLarge {
		return crowded
	}
	return nil
}

func (a attempt) cheapestNode(set, main *podSet, placed map[*corev1.Node][]*podSet) (best *corev1.Node) {
	least := math.MaxInt
	for i, capacity := range a.capacities(set, placed) {
		inGroup := i < len(a.group)
		if capacity.room == 0 {
			continue
		}
		if !inGroup && !main.mayLeaveGroup {
			return capacity.node
		}
		with := map[*corev1.Node][]*podSet{capacity.node: append(slices.Clip(placed[capacity.node]), set)}
		before := a.capacityOf(main, capacity.node, inGroup, nodeState{now: a.now, placed: placed})
		after := a.capacityOf(main, capacity.node, inGroup, nodeState{now: a.now, placed: with})
		// What is left counts too, since anti-affinity may let the main set use only one place on each node.
		cost := 2 * (before.room - after.room)
		if after.room == 0 && before.room > 0 {
			cost++
		}
		if cost == 0 {
			return capacity.node
		}
		if cost < least {
			best, least = capacity.node, cost
		}
	}
	return best
}

// exceedsSum reports whether the pods ask for more of a resource than all their nodes have together.
func (a attempt) exceedsSum(podSets []*podSet) bool {
	need, usable := hardware.Amounts{}, a.usableBy(podSets)
	var resources []corev1.ResourceName
	for _, set := range podSets {
		need.AddTimes(set.requests, a.count(set))
		resources = append(resources, set.resources...)
	}
	return slices.ContainsFunc(resources, func(name corev1.ResourceName) bool {
		left := need[name]
		for node := range usable {
			have, known := a.fleet.Allocatable(node, name)
			left -= max(have, a.fleet.Awaited(node, name))
			if !known || left <= 0 || slices.ContainsFunc(podSets, func(set *podSet) bool { return set.isThroughDRA(name, node) }) {
				return false
			}
		}
		return true
	})
}

// exceedsPlaces reports whether there are more pods of some size or larger than their nodes have places for that size.
func (a attempt) exceedsPlaces(podSets []*podSet) bool {
	return slices.ContainsFunc(podSets, func(set *podSet) bool {
		asLarge := slices.DeleteFunc(slices.Clone(podSets), func(other *podSet) bool { return !other.isAtLeast(set) })
		left := 0
		for _, other := range asLarge {
			left += a.count(other)
		}
		for node := range a.usableBy(asLarge) {
			places, _ := a.roomByResources(set, node, nil, false)
			left -= places
		}
		return left > 0
	})
}

// isAtLeast reports whether one of its pods takes as much of every resource as one of another set.
func (set *podSet) isAtLeast(other *podSet) bool {
	return !slices.ContainsFunc(other.resources, func(name corev1.ResourceName) bool {
		return set.requests[name] < other.requests[name] || !slices.Contains(set.resources, name)
	})
}

// usableBy returns the nodes that have room for a pod of any of some sets.
func (a attempt) usableBy(podSets []*podSet) sets.Set[*corev1.Node] {
	usable := sets.New[*corev1.Node]()
	for _, set := range podSets {
		for _, capacity := range a.capacities(set, nil) {
			if capacity.room > 0 {
				usable.Insert(capacity.node)
			}
		}
	}
	return usable
}
