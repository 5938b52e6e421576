package fit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/kueue"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// queueQuotas is what a ClusterQueue has, and what it may borrow.
type queueQuotas struct {
	queue *kueue.ClusterQueue
	// lenders are the other queues of its cohort, and the Cohort itself.
	lenders []kueue.ClusterQueue
	// unbounded says that there may be further lenders.
	unbounded bool
}

func cohortOf(queue *kueue.ClusterQueue) string {
	return cmp.Or(queue.Spec.CohortName, queue.Spec.Cohort)
}

// quotasOf does not follow a tree of cohorts.
func (c *checker) quotasOf(queue *kueue.ClusterQueue) queueQuotas {
	quotas, cohort := queueQuotas{queue: queue}, cohortOf(queue)
	if cohort == "" {
		return quotas
	}
	queues, queuesErr := c.cluster.List(c.ctx, kueueKind("ClusterQueue"), "")
	cohorts, cohortsErr := c.cluster.List(c.ctx, kueueKind("Cohort"), "")
	quotas.unbounded = queuesErr != nil || cohortsErr != nil && !errors.Is(cohortsErr, answer.ErrNoKind)
	for _, other := range run.DecodeAll[kueue.ClusterQueue](queues) {
		if cohortOf(&other) == cohort && other.Name != queue.Name {
			quotas.lenders = append(quotas.lenders, other)
		}
	}
	for _, other := range run.DecodeAll[kueue.ClusterQueue](cohorts) {
		if other.Name == cohort {
			quotas.lenders = append(quotas.lenders, other)
		}
		quotas.unbounded = quotas.unbounded || other.Spec.ParentName == cohort || other.Name == cohort && other.Spec.ParentName != ""
	}
	return quotas
}

func findQuota(flavors []kueue.FlavorQuotas, flavor string, name corev1.ResourceName) kueue.Quota {
	for _, quotas := range flavors {
		if i := slices.IndexFunc(quotas.Resources, func(q kueue.Quota) bool { return q.Name == name }); quotas.Name == flavor && i >= 0 {
			return quotas.Resources[i]
		}
	}
	return kueue.Quota{}
}

// quotaOf returns a queue's quota of a resource, with what is reserved of it as its total.
func quotaOf(queue *kueue.ClusterQueue, flavor string, name corev1.ResourceName) (quota kueue.Quota) {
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
	unused := func(quota kueue.Quota) int64 {
		if now {
			return thousandths(quota.NominalQuota) - thousandths(quota.Total)
		}
		return thousandths(quota.NominalQuota)
	}
	var borrowed int64
	if q.unbounded {
		borrowed = maxAmount
	}
	for _, lender := range q.lenders {
		quota := quotaOf(&lender, flavor, name)
		borrowed = min(maxAmount, borrowed+min(unused(quota), thousandths(ptr.Deref(quota.LendingLimit, quota.NominalQuota))))
	}
	own := quotaOf(q.queue, flavor, name)
	if own.BorrowingLimit != nil {
		borrowed = min(borrowed, thousandths(*own.BorrowingLimit))
	}
	return max(0, unused(own)+borrowed)
}

// checkQueueQuota judges all of the run's pods together, against the flavors that any of them can use.
func (c *checker) checkQueueQuota(quotas queueQuotas, usable []string, need amounts) (couldAdmit bool) {
	preemption := quotas.queue.Spec.Preemption
	preempts := cmp.Or(preemption.WithinClusterQueue, "Never") != "Never" || cmp.Or(preemption.ReclaimWithinCohort, "Never") != "Never"
	for _, name := range need.names() {
		var most, free int64
		for _, flavor := range usable {
			most = min(maxAmount, most+quotas.most(flavor, name))
			free = min(maxAmount, free+quotas.free(flavor, name))
		}
		asks := fmt.Sprintf("the run needs %s %s, and the ClusterQueue %s", format(name, need[name]), name, finding.Quote(quotas.queue.Name))
		switch {
		case need[name] > most:
			c.refuseQueue("%s can give at most %s; ask for less, or use another queue", asks, format(name, most))
			return false
		case need[name] > free && !preempts && !c.Started:
			c.Add(finding.New(finding.FitBusy, c.queuePath(), "%s has %s free now, so the run waits in the queue; ask for less if it should start at once",
				asks, format(name, free)))
		}
	}
	return true
}
