package queue

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// queueQuotas is what a ClusterQueue has, and what it may borrow.
type queueQuotas struct {
	queue *ClusterQueue
	// lenders are the other queues of its cohort, and the Cohort itself.
	lenders []ClusterQueue
	// unbounded says that there may be further lenders.
	unbounded bool
}

func cohortOf(queue *ClusterQueue) string {
	return cmp.Or(queue.Spec.CohortName, queue.Spec.Cohort)
}

// quotasOf does not follow a tree of cohorts.
func (c *checker) quotasOf(queue *ClusterQueue) queueQuotas {
	quotas, cohort := queueQuotas{queue: queue}, cohortOf(queue)
	if cohort == "" {
		return quotas
	}
	queues, queuesErr := c.cluster.List(c.ctx, kueueKind("ClusterQueue"), "")
	cohorts, cohortsErr := c.cluster.List(c.ctx, kueueKind("Cohort"), "")
	quotas.unbounded = queuesErr != nil || cohortsErr != nil && !errors.Is(cohortsErr, answer.ErrNoKind)
	for _, other := range untyped.ConvertAll[ClusterQueue](queues) {
		if cohortOf(&other) == cohort && other.Name != queue.Name {
			quotas.lenders = append(quotas.lenders, other)
		}
	}
	for _, other := range untyped.ConvertAll[ClusterQueue](cohorts) {
		if other.Name == cohort {
			quotas.lenders = append(quotas.lenders, other)
		}
		quotas.unbounded = quotas.unbounded || other.Spec.ParentName == cohort || other.Name == cohort && other.Spec.ParentName != ""
	}
	return quotas
}

func findQuota(flavors []FlavorQuotas, flavor string, name corev1.ResourceName) Quota {
	for _, quotas := range flavors {
		if i := slices.IndexFunc(quotas.Resources, func(q Quota) bool { return q.Name == name }); quotas.Name == flavor && i >= 0 {
			return quotas.Resources[i]
		}
	}
	return Quota{}
}

// quotaOf returns a queue's quota of a resource, with what is reserved of it as its total.
func quotaOf(queue *ClusterQueue, flavor string, name corev1.ResourceName) (quota Quota) {
	for _, group := range queue.Spec.ResourceGroups {
		if slices.Contains(group.CoveredResources, name) {
			quota = findQuota(group.Flavors, flavor, name)
		}
	}
	quota.Total = findQuota(queue.Status.FlavorsReservation, flavor, name).Total
	return quota
}

// most is what the queue could get if its whole cohort were idle, and free what it can get now.
func (q queueQuotas) most(flavor string, name corev1.ResourceName) int64 {
	return q.available(flavor, name, false)
}
func (q queueQuotas) free(flavor string, name corev1.ResourceName) int64 {
	return q.available(flavor, name, true)
}

func (q queueQuotas) available(flavor string, name corev1.ResourceName, now bool) int64 {
	unused := func(quota Quota) int64 {
		if now {
			return hardware.Thousandths(quota.NominalQuota) - hardware.Thousandths(quota.Total)
		}
		return hardware.Thousandths(quota.NominalQuota)
	}
	var borrowed int64
	if q.unbounded {
		borrowed = hardware.MaxAmount
	}
	for _, lender := range q.lenders {
		quota := quotaOf(&lender, flavor, name)
		borrowed = min(hardware.MaxAmount, borrowed+min(unused(quota), hardware.Thousandths(ptr.Deref(quota.LendingLimit, quota.NominalQuota))))
	}
	own := quotaOf(q.queue, flavor, name)
	if own.BorrowingLimit != nil {
		borrowed = min(borrowed, hardware.Thousandths(*own.BorrowingLimit))
	}
	return max(0, unused(own)+borrowed)
}

// checkQueueQuota judges all of the run's pods together, against the flavors that any of them can use.
func (c *checker) checkQueueQuota(quotas queueQuotas, usable []string, need hardware.Amounts) (couldAdmit bool) {
	preemption := quotas.queue.Spec.Preemption
	preempts := cmp.Or(preemption.WithinClusterQueue, "Never") != "Never" || cmp.Or(preemption.ReclaimWithinCohort, "Never") != "Never"
	for _, name := range need.Names() {
		var most, free int64
		for _, flavor := range usable {
			most = min(hardware.MaxAmount, most+quotas.most(flavor, name))
			free = min(hardware.MaxAmount, free+quotas.free(flavor, name))
		}
		asks := fmt.Sprintf("the run needs %s %s, and the ClusterQueue %s", hardware.FormatAmount(name, need[name]), name, finding.Quote(quotas.queue.Name))
		switch {
		case need[name] > most:
			c.refuseQueue("%s can give at most %s; ask for less, or use another queue", asks, hardware.FormatAmount(name, most))
			return false
		case need[name] > free && !preempts && !c.IsStored:
			c.Add(finding.New(finding.FitBusy, c.Queue.Path, "%s has %s free now, so the run waits in the queue; ask for less if it should start at once",
				asks, hardware.FormatAmount(name, free)).AsNotNow())
		}
	}
	return true
}
