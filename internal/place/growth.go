package place

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Pods that the nodes cannot hold may get new ones. Those are counted, and not placed one by one: which
// zones and racks they will be in is not known, so what pods require of each other across nodes is taken to be met.

// shortfall is a pod set for which the nodes and the pools together have too little room.
type shortfall struct {
	*podSet
	// count includes the workload's other pods that are at least as large, where only those make it too many.
	count, onNodes, inPools int
	offers                  []pools.Offer
	unseen                  []string
}

// The ways to count a pool's room.
func now(offer pools.Offer) int    { return offer.Now }
func ever(offer pools.Offer) int   { return offer.Ever }
func atMost(offer pools.Offer) int { return offer.AtMost }

// lastingWithPools takes the faults on the nodes that exist, and returns those that no pool mends.
func (c *checker) lastingWithPools(podSets []*podSet, onNodes []finding.Finding) []finding.Finding {
	if !c.growth().Exists() && !c.turn.AddsNodes {
		return onNodes
	}
	a := attempt{checker: c, group: c.groups[0]}
	likeliest := c.asQueued(podSets, c.turn.Choices[0], asKnown)
	short := a.firstShortfall(likeliest, ever)
	if short == nil && c.turn.HasTopology() && !c.turn.AddsNodes {
		return []finding.Finding{reworded(onNodes[0], "Kueue admits it only once its nodes are there, so no pool grows for it",
			"use a queue with a provisioning check").AsUnknown()}
	}
	if short == nil {
		c.scales = true
		return nil
	}

	choices := c.turn.Choices
	if c.turn.HasUnknownChoices {
		choices = workload.Unqueued(c.Workload).Choices
	}
	var certain *shortfall
	for _, choice := range choices {
		remaining := a.firstShortfall(c.asQueued(podSets, choice, atBest), atMost)
		if remaining == nil || len(remaining.unseen) > 0 {
			return []finding.Finding{a.explainShortfall(short, onNodes[0]).AsUnknown()}
		}
		certain = cmp.Or(certain, remaining)
	}
	// What is in doubt on the nodes that exist stays so, unless it is only that there are none.
	isInDoubt := len(a.group) > 0 && !slices.ContainsFunc(onNodes, workload.StopsObject)
	return []finding.Finding{a.explainShortfall(certain, onNodes[0]).UnknownIf(isInDoubt)}
}

// presentWithPools takes what is in the way on the nodes now, and returns nothing if pools can add the rest at once.
func (c *checker) presentWithPools(podSets []*podSet, onNodes []finding.Finding) []finding.Finding {
	if !c.growth().Exists() && !c.turn.AddsNodes || c.turn.HasTopology() && !c.turn.AddsNodes {
		return onNodes
	}
	a := attempt{checker: c, group: c.groups[0], now: true}
	short := a.firstShortfall(c.asQueued(podSets, c.turn.Choices[0], asNow), now)
	switch {
	case short == nil:
		c.scales = true
		return nil
	case c.scales && len(short.offers) > 0:
		return []finding.Finding{short.waits()}
	case len(short.unseen) > 0:
		return []finding.Finding{withUnseen(onNodes[0], short.unseen)}
	}
	return onNodes
}

// firstShortfall tries each pod set by itself, and then with the others that are at least as large. It is called
// only where the nodes alone are too few. If each set fits on those, and no pool suits any, the first is returned.
func (a attempt) firstShortfall(podSets []*podSet, roomOf func(pools.Offer) int) *shortfall {
	var all []*shortfall
	for _, set := range podSets {
		capacities := a.capacities(set, nil)
		s := a.withPools(set, capacities, roomOf)
		s.onNodes, _ = set.roomIn(capacities)
		if s.onNodes+s.inPools < s.count {
			return s
		}
		all = append(all, s)
	}
	for _, s := range all {
		if together := a.withLarger(s, all); together.onNodes+together.inPools < together.count {
			return together
		}
	}
	if len(all) > 1 && !slices.ContainsFunc(all, func(s *shortfall) bool { return s.inPools > 0 }) && len(a.place(podSets)) > 0 {
		return all[0]
	}
	return nil
}

func (a attempt) withPools(set *podSet, capacities []nodeCapacity, roomOf func(pools.Offer) int) *shortfall {
	ask, growth := askOf(set), a.growth()
	if a.turn.AddsNodes && a.cluster.Declared == nil {
		growth = growth.WithProvisioning(set.Flavor.Name, set.Flavor.NodeLabels, a.group, ask.Requests)
	}
	s := &shortfall{podSet: set, count: set.Count(), unseen: growth.UnseenFor(ask)}
	s.offers = growth.Offers(ask, func(pool *pools.Pool) (room int) {
		for _, capacity := range capacities {
			if pool.Has(capacity.node) {
				room += capacity.room
			}
		}
		return room
	})
	for _, offer := range s.offers {
		s.inPools += roomOf(offer)
	}
	return s
}

// withLarger holds a set, with those whose pods are at least as large, against the places of its size that any of them could use.
func (a attempt) withLarger(s *shortfall, all []*shortfall) *shortfall {
	together := *s
	var larger []*podSet
	for _, other := range all {
		if other == s || s.RunsToCompletionFirst || other.RunsToCompletionFirst || !other.isAtLeast(s.podSet) {
			continue
		}
		// A pool that only the other can use may hold all of that.
		hasOwnPool := slices.ContainsFunc(other.offers, func(theirs pools.Offer) bool {
			return theirs.AtMost > 0 && !slices.ContainsFunc(s.offers, func(ours pools.Offer) bool { return ours.Pool == theirs.Pool && ours.AtMost > 0 })
		})
		if !hasOwnPool && !s.isOnePerNode() {
			larger, together.count = append(larger, other.podSet), together.count+other.Count()
		}
	}
	if len(larger) == 0 {
		return s
	}
	together.onNodes = 0
	for node := range a.usableBy(append(larger, s.podSet)) {
		taken := hardware.Amounts{}
		if a.now {
			a.addInUse(taken, s.podSet, node)
		}
		places, _ := a.roomByResources(s.podSet, node, taken, a.now)
		together.onNodes += places
	}
	return &together
}

func (set *podSet) isOnePerNode() bool {
	return len(set.ports) > 0 || slices.ContainsFunc(set.antiAffinityKeys, func(key topologyKey) bool { return key.label == corev1.LabelHostname })
}

// askOf returns what a pod set needs of a node that is still to come.
func askOf(set *podSet) pools.Ask {
	ask := pools.Ask{Tolerations: set.tolerations, Requests: hardware.Amounts{}, IsOnePerNode: set.isOnePerNode(), HasClaims: set.claims != nil}
	for _, name := range set.resources {
		if set.throughDRA[name] == nil || name == hardware.ResourceGPU {
			ask.Requests[name] = set.requests[name]
		} else {
			ask.HasClaims = true
		}
	}
	for _, together := range set.colocations {
		if together.key.label == corev1.LabelHostname {
			ask.Together = max(ask.Together, together.groupSize)
		}
	}
	for _, selection := range pools.Selections(set.Pod.Spec) {
		ask.Selections = append(ask.Selections, selection.WithLabels(set.Flavor.NodeLabels))
	}
	for _, v := range set.volumes {
		if v.class == nil && len(v.existing) == 1 && v.existing[0].Spec.NodeAffinity != nil {
			ask.Selections = pools.Narrow(ask.Selections, v.existing[0].Spec.NodeAffinity.Required)
		}
	}
	return ask
}

// mayShareNewNode reports pod sets that could all fit on one node that is still to come.
// A source that cannot be seen into is taken to add nodes like those that suit the pods already, if there are any.
func (a attempt) mayShareNewNode(podSets []*podSet) bool {
	return a.Placement.IsAnywhere() && !slices.ContainsFunc(a.asQueued(podSets, a.turn.Choices[0], atBest), func(set *podSet) bool {
		s := a.withPools(set, nil, atMost)
		nodes, _ := a.nodesWithRoom(set)
		holdsAll := func(offer pools.Offer) bool { return offer.PerNode >= set.Count() }
		return !slices.ContainsFunc(s.offers, holdsAll) && (len(s.unseen) == 0 || len(nodes) > 0)
	})
}
