package fit

// The replicated jobs of a run may each fit alone, and still not beside each other.

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// maxSidePods bounds the pods that are placed one by one beside the largest job.
const maxSidePods = 16

// placeTogether puts each pod of the smaller jobs where it costs the largest job the least room.
// That is exact for one such pod, such as an MPI launcher.
func (j job) placeTogether(applicants []*applicant) []misfit {
	main := slices.MaxFunc(applicants, func(a, b *applicant) int { return cmp.Or(j.count(a)-j.count(b), compareBools(a.Trains, b.Trains)) })
	var side []*applicant
	for _, a := range applicants {
		if a != main {
			side = append(side, slices.Repeat([]*applicant{a}, min(j.count(a), maxSidePods))...)
		}
	}
	side = side[:min(len(side), maxSidePods)]

	placed := map[*corev1.Node][]*applicant{}
	crowded := []misfit{{applicant: main, count: j.count(main), beside: slices.Compact(slices.Clone(side)), unproven: len(side) > 1 && !j.exceedsSum(applicants)}}
	for _, a := range side {
		node := j.cheapestNode(a, main, placed)
		if node == nil {
			crowded[0].offers = j.offers(main, placed)
			return crowded
		}
		placed[node] = append(placed[node], a)
	}
	crowded[0].offers = j.offers(main, placed)
	if room, _ := main.roomIn(crowded[0].offers); room < crowded[0].count {
		return crowded
	}
	return nil
}

func (j job) cheapestNode(a, main *applicant, placed map[*corev1.Node][]*applicant) (best *corev1.Node) {
	least := math.MaxInt
	for i, o := range j.offers(a, placed) {
		inGroup := i < len(j.group)
		if o.room == 0 {
			continue
		}
		if !inGroup && !main.mayLeave {
			return o.node
		}
		with := map[*corev1.Node][]*applicant{o.node: append(slices.Clip(placed[o.node]), a)}
		before := j.offerOf(main, o.node, inGroup, moment{now: j.now, placed: placed})
		after := j.offerOf(main, o.node, inGroup, moment{now: j.now, placed: with})
		// What is left counts too, since anti-affinity may let the main job use only one place on each node.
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
func (j job) exceedsSum(applicants []*applicant) bool {
	need, usable := amounts{}, sets.New[*corev1.Node]()
	for _, a := range applicants {
		need.addTimes(a.requests, j.count(a))
		for _, o := range j.offers(a, nil) {
			if o.room > 0 {
				usable.Insert(o.node)
			}
		}
	}
	return slices.ContainsFunc(applicants[0].resources, func(name corev1.ResourceName) bool {
		left := need[name]
		for node := range usable {
			have, known := j.Fleet.allocatable(node, name)
			left -= have
			if !known || left <= 0 {
				return false
			}
		}
		return true
	})
}
