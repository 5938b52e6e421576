package queue

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Kueue admits each pod of a Deployment, and each group of a LeaderWorkerSet, by itself. So they need not share a flavor.

// spreadOverFlavors returns nil unless the parts of a workload may get different flavors. It then holds their
// sum against that of the quotas, and gives the pods the tolerations of every flavor and the labels of none.
func (c *checker) spreadOverFlavors(queue *openQueue, demands []demand, quotas *quotaNode) []workload.QueuedPodSet {
	most := quotas.availableUnder(idle)
	choice := workload.Unqueued(c.Workload).Choices[0]
	usable := slices.Clone(demands)
	isSpread := false
	for i, d := range demands {
		if d.pods.PodsPerTurn == 0 {
			return nil
		}
		part := demand{need: hardware.Amounts{}}
		for name, amount := range d.need {
			part.need[name] = amount / int64(d.pods.Count()) * int64(d.pods.PodsPerTurn)
		}
		usable[i].flavors = slices.DeleteFunc(slices.Clone(d.flavors), func(flavor string) bool { return !(charges{}).fits(part, flavor, most) })
		if len(usable[i].flavors) == 0 {
			return nil
		}
		isSpread = isSpread || len(usable[i].flavors) > 1 && (d.pods.Count() > d.pods.PodsPerTurn || c.IsTrial)
		added := &choice[slices.Index(c.PodSets, d.pods)].Flavor
		for _, name := range usable[i].flavors {
			added.Tolerations = slices.Concat(added.Tolerations, queue.flavors[name].Spec.Tolerations)
		}
	}
	if !isSpread {
		return nil
	}
	free := quotas.availableUnder(reservedNow)
	if _, need, have := scarcest(usable, most); need > have {
		c.Add(exceedsQueue(c.Queue.Path, queue, usable, most))
	} else if _, need, have := scarcest(usable, free); need > have && !c.IsStored {
		c.explainWait(queue, usable, free)
	}
	return choice
}
