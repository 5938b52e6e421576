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
func (j attempt) placeTogether(podSets []*podSet) []fitError {
	main := slices.MaxFunc(podSets, func(a, b *podSet) int { return cmp.Or(j.count(a)-j.count(b), compareBools(a.IsMain, b.IsMain)) })
	var side []*podSet
	for _, a := range podSets {
		if a != main {
			side = append(side, slices.Repeat([]*podSet{a}, min(j.count(a), maxSidePods))...)
		}
	}
	side = side[:min(len(side), maxSidePods)]

	placed := map[*corev1.Node][]*podSet{}
	crowded := []fitError{{podSet: main, count: j.count(main), beside: slices.Compact(slices.Clone(side)), unproven: len(side) > 1 && !j.exceedsSum(podSets)}}
	for _, a := range side {
		node := j.cheapestNode(a, main, placed)
		if node == nil {
			crowded[0].capacities = j.capacities(main, placed)
			return crowded
		}
		placed[node] = append(placed[node], a)
	}
	crowded[0].capacities = j.capacities(main, placed)
	if room, _ := main.roomIn(crowded[0].capacities); room < crowded[0].count {
		return crowded
	}
	return nil
}

func (j attempt) cheapestNode(a, main *podSet, placed map[*corev1.Node][]*podSet) (best *corev1.Node) {
	least := math.MaxInt
	for i, o := range j.capacities(a, placed) {
		inGroup := i < len(j.group)
		if o.room == 0 {
			continue
		}
		if !inGroup && !main.mayLeaveGroup {
			return o.node
		}
		with := map[*corev1.Node][]*podSet{o.node: append(slices.Clip(placed[o.node]), a)}
		before := j.capacityOf(main, o.node, inGroup, nodeState{now: j.now, placed: placed})
		after := j.capacityOf(main, o.node, inGroup, nodeState{now: j.now, placed: with})
		// What is left counts too, since anti-affinity may let the main set use only one place on each node.
		cost := 2 * (before.room - after.room)
		if after.room == 0 && before.room > 0 {
			cost++
		}
		if cost == 0 {
			return o.node
		}
		if cost < least {
			best, least = o.node, cost
		}
	}
	return best
}

// exceedsSum reports whether the pods ask for more of a resource than all their nodes have together.
func (j attempt) exceedsSum(podSets []*podSet) bool {
	need, usable := hardware.Amounts{}, sets.New[*corev1.Node]()
	for _, a := range podSets {
		need.AddTimes(a.requests, j.count(a))
		for _, o := range j.capacities(a, nil) {
			if o.room > 0 {
				usable.Insert(o.node)
			}
		}
	}
	return slices.ContainsFunc(podSets[0].resources, func(name corev1.ResourceName) bool {
		left := need[name]
		for node := range usable {
			have, known := j.fleet.Allocatable(node, name)
			left -= have
			if !known || left <= 0 {
				return false
			}
		}
		return true
	})
}
