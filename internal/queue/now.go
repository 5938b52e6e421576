package queue

import (
	"math"
	"slices"
	"sync"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// What a queue does at this moment depends on what is reserved, and on what it may preempt.

// assignNow returns the flavors that Kueue would choose now. It reports a workload that would wait, and returns nil for it.
func (c *checker) assignNow(queue *openQueue, config *kueueConfig, quotas *quotaNode, demands []demand) (_ assignment, preempts bool) {
	free := quotas.availableUnder(reservedNow)
	own := func(of flavorResource) int64 {
		return min(free(of), nominalOf(queue.ClusterQueue, of)-reservedNow(queue.ClusterQueue, of))
	}
	readFreed := sync.OnceValue(func() func(flavorResource) int64 { return c.availableAfterPreemption(queue, config, quotas) })
	freed := func(of flavorResource) int64 { return readFreed()(of) }

	// Kueue takes the first flavor that fits in one of these, and goes on to the next only if none does.
	ways := []func(flavorResource) int64{free, freed}
	switch fungibility := queue.Spec.FlavorFungibility; {
	case fungibility.WhenCanPreempt == "Preempt" || fungibility.WhenCanPreempt == "MayStopSearch":
		ways = ways[1:]
	case fungibility.WhenCanBorrow == "TryNextFlavor":
		ways = slices.Insert(ways, 0, own)
	}

	chosen, taken := assignment{}, charges{}
	for _, d := range demands {
		flavor := firstThatFits(d, taken, ways)
		if flavor == "" {
			c.explainWait(queue, demands, free)
			return nil, false
		}
		preempts = preempts || !taken.fits(d, flavor, free)
		chosen, taken = append(chosen, flavor), taken.with(d, flavor)
	}
	if ahead := queue.Status.PendingWorkloads; ahead > 0 && queue.Spec.QueueingStrategy == "StrictFIFO" && c.priority() <= 0 {
		c.waitInQueue("the ClusterQueue %s admits in order, with %s ahead of this one; wait, or use another queue", finding.Quote(queue.Name), finding.Plural(ahead, "run"))
	}
	return chosen, preempts
}

func firstThatFits(d demand, taken charges, ways []func(flavorResource) int64) string {
	for _, available := range ways {
		for _, flavor := range d.flavors {
			if taken.fits(d, flavor, available) {
				return flavor
			}
		}
	}
	return ""
}

func (c *checker) explainWait(queue *openQueue, demands []demand, free func(flavorResource) int64) {
	name, need, have := scarcest(demands, free)
	where := ""
	if have >= need {
		where = ", but not in one flavor"
	}
	c.waitInQueue("the run needs %s %s, and the ClusterQueue %s has %s free now%s, so the run waits in the queue; ask for less if it should start at once",
		hardware.FormatAmount(name, need), name, finding.Quote(queue.Name), hardware.FormatAmount(name, have), where)
}

func isOn(policy string) bool { return policy != "" && policy != "Never" }

// availableAfterPreemption is what is free where the queue preempts nothing. Where it is not known what runs, all could be freed.
func (c *checker) availableAfterPreemption(queue *openQueue, config *kueueConfig, quotas *quotaNode) func(flavorResource) int64 {
	policy := queue.Spec.Preemption
	free := quotas.availableUnder(reservedNow)
	if !isOn(policy.WithinClusterQueue) && !isOn(policy.ReclaimWithinCohort) {
		return free
	}
	objects, err := c.cluster.List(c.ctx, kueueKind("Workload"), "")
	if err != nil {
		c.Add(workload.Unanswered("what the queue could preempt", c.Queue.Path, err)...)
		return quotas.availableUnder(idle)
	}
	freed := quotas.availableUnder(queue.without(preemptibleOf(queue, untyped.ConvertAll[Workload](objects), c.priority())))
	if isOn(policy.BorrowWithinCohort.Policy) || config == nil || config.FairSharing != nil {
		return freed
	}
	return func(of flavorResource) int64 { return max(free(of), min(freed(of), nominalOf(queue.ClusterQueue, of))) }
}

// without returns what stays reserved when the queue has preempted what some ClusterQueues hold.
func (queue *openQueue) without(preempted map[string]charges) usage {
	return func(other *ClusterQueue, of flavorResource) int64 {
		reserved := reservedNow(other, of)
		if other.Name != queue.Name && reserved <= nominalOf(other, of) {
			return reserved // only what is borrowed is taken back
		}
		return max(0, reserved-preempted[other.Name][of])
	}
}

// preemptibleOf returns, for each ClusterQueue, what the workloads hold that one of some priority may preempt.
func preemptibleOf(queue *openQueue, running []Workload, priority int32) map[string]charges {
	held := map[string]charges{}
	for _, other := range running {
		if !queue.mayPreempt(other, priority) {
			continue
		}
		admission := other.Status.Admission
		for _, pods := range admission.PodSetAssignments {
			if held[admission.ClusterQueue] == nil {
				held[admission.ClusterQueue] = charges{}
			}
			for name, amount := range pods.ResourceUsage {
				held[admission.ClusterQueue][flavorResource{flavor: pods.Flavors[name], resource: name}] += hardware.Thousandths(amount)
			}
		}
	}
	return held
}

func (queue *openQueue) mayPreempt(other Workload, priority int32) bool {
	policy := queue.Spec.Preemption.ReclaimWithinCohort
	if other.Status.Admission.ClusterQueue == queue.Name {
		policy = queue.Spec.Preemption.WithinClusterQueue
	}
	// No workload of equal priority is newer than the one that is being created.
	return (policy == "Any" || isOn(policy) && other.Spec.Priority < priority) && !other.hasFinished()
}

var workloadPriorityKind = kueueKind("WorkloadPriorityClass")

func (c *checker) checkPriorityClass() {
	class, path := c.Labels[labelPriorityClass], c.LabelsPath.Key(labelPriorityClass)
	if class != "" && apierrors.IsNotFound(c.read(workloadPriorityKind, class, path, &struct{}{})) {
		c.Add(finding.New(finding.FitQueue, path, "there is no WorkloadPriorityClass %s; %s",
			finding.Quote(class), c.hintAtName(workloadPriorityKind, class, "create it, or name one that exists")))
	}
}

// priority is that of the workload's own class, or else of its pods' class, or else the cluster's default.
// It is the highest where the class cannot be read.
func (c *checker) priority() int32 {
	kind, name := workloadPriorityKind, c.Labels[labelPriorityClass]
	for _, pods := range c.PodSets {
		if name == "" {
			kind, name = workload.PriorityClassKind, pods.Spec.PriorityClassName
		}
	}
	var class schedulingv1.PriorityClass // Kueue's has the same value
	if name != "" {
		if cluster.GetInto(c.ctx, c.cluster, kind, "", name, &class) != nil {
			return math.MaxInt32
		}
		return class.Value
	}
	objects, _ := c.cluster.List(c.ctx, workload.PriorityClassKind, "") // few clusters have a default
	for _, class := range untyped.ConvertAll[schedulingv1.PriorityClass](objects) {
		if class.GlobalDefault {
			return class.Value
		}
	}
	return 0
}
