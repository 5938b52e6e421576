package queue

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Kueue admits each pod of a Deployment, and each group of a LeaderWorkerSet, by itself. So they need not share a flavor.

// spreadOverFlavors returns nil unless the parts of a workload may get different flavors. It then gives the pods the
// tolerations of every flavor and the labels of none, and returns the demands with the flavors that hold one part.
func (c *checker) spreadOverFlavors(queue *openQueue, demands []demand, most func(flavorResource) int64) ([]workload.QueuedPodSet, []demand) {
	choice := workload.Unqueued(c.Workload).Choices[0]
	usable := slices.Clone(demands)
	isSpread := false
	for i, d := range demands {
		if d.pods.PodsPerTurn == 0 {
			return nil, nil
		}
		part := demand{need: hardware.Amounts{}}
		for name, amount := range d.need {
			part.need[name] = amount / int64(d.pods.Count()) * int64(d.pods.PodsPerTurn)
		}
		usable[i].flavors = slices.DeleteFunc(slices.Clone(d.flavors), func(flavor string) bool { return !(charges{}).fits(part, flavor, most) })
		if len(usable[i].flavors) == 0 {
			return nil, nil
		}
		isSpread = isSpread || len(usable[i].flavors) > 1 && (d.pods.Count() > d.pods.PodsPerTurn || c.IsTrial)
		added := &choice[slices.Index(c.PodSets, d.pods)].Flavor
		for _, name := range usable[i].flavors {
			added.Tolerations = slices.Concat(added.Tolerations, queue.flavors[name].Spec.Tolerations)
		}
	}
	if !isSpread {
		return nil, nil
	}
	return choice, usable
}

// checkSum holds the demands against the sum of their flavors' quotas.
func (c *checker) checkSum(queue *openQueue, config *kueueConfig, quotas *quotaNode, demands []demand) (preempts bool) {
	exceed := func(available func(flavorResource) int64) bool {
		_, need, have := scarcest(demands, available)
		return need > have
	}
	most, free := quotas.availableUnder(idle), quotas.availableUnder(reservedNow)
	switch {
	case exceed(most):
		c.Add(exceedsQueue(c.Queue.Path, queue, demands, most))
	case c.IsStored || !exceed(free):
	case exceed(c.availableAfterPreemption(queue, config, quotas)):
		c.explainWait(queue, demands, free)
	default:
		return true
	}
	return false
}
