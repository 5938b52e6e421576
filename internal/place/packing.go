package place

import (
	"slices"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// checkPacking warns of pods that avoid each other, where Kueue chooses their nodes. It fills each node, whatever their anti-affinity.
func (c *checker) checkPacking(podSets []*podSet) (found []finding.Finding) {
	for _, set := range c.asQueued(podSets, c.turn.Choices[0], asKnown) {
		if !set.Flavor.AssignsNodes() || len(set.antiAffinityKeys) == 0 || set.Count() < 2 || set.PodsPerTurn > 0 {
			continue
		}
		a := attempt{checker: c, group: c.groups[0]}
		if !slices.ContainsFunc(a.capacities(set, nil), func(capacity nodeCapacity) bool { return capacity.room == 1 }) {
			found = append(found, finding.New(finding.FitPlacement, set.locate(set.antiAffinityKeys[0]),
				"Kueue puts several pods of %s on one node, where this keeps all but one from starting; remove it, or have each pod ask for a whole node", set).AsUnknown())
		}
	}
	return found
}
