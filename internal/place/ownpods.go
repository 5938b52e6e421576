package place

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// The pods that an update replaces do not count against it.

func (c *checker) isOwn(pod hardware.Neighbour) bool {
	return c.OwnPods != nil && c.OwnPods.Matches(pod.Labels)
}

// leaveOutOwnPods takes the workload's own pods from what is in use. It is false where that cannot be done.
func (c *checker) leaveOutOwnPods(podSets []*podSet) bool {
	if c.occupants == nil || slices.ContainsFunc(podSets, func(set *podSet) bool { return len(set.allClaims()) > 0 }) {
		return false
	}
	own, err := c.cluster.Neighbours(c.ctx, c.Namespace, c.OwnPods)
	if err != nil {
		return false
	}
	byNode := map[string][]hardware.Occupant{}
	for _, pod := range own {
		byNode[pod.Node] = append(byNode[pod.Node], pod.Occupant)
	}
	c.occupants = otherOccupants{Occupants: c.occupants, ownByNode: byNode}
	return true
}

// otherOccupants are all but the workload's own pods.
type otherOccupants struct {
	hardware.Occupants
	ownByNode map[string][]hardware.Occupant
}

func (o otherOccupants) On(node string) []hardware.Occupant {
	return hardware.Without(o.Occupants.On(node), o.ownByNode[node])
}
