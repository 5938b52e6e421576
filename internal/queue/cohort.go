package queue

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// ClusterQueues lend their unused quota to each other through a tree of cohorts.

// flavorResource is what one quota is of.
type flavorResource struct {
	flavor   string
	resource corev1.ResourceName
}

// usage returns how much of a quota a ClusterQueue has reserved.
type usage func(*ClusterQueue, flavorResource) int64

func idle(*ClusterQueue, flavorResource) int64 { return 0 }

func reservedNow(queue *ClusterQueue, of flavorResource) int64 {
	return hardware.Thousandths(findQuota(queue.Status.FlavorsReservation, of).Total)
}

// quotaNode is a ClusterQueue or a cohort.
type quotaNode struct {
	// object is empty for a cohort that is only named.
	object   *ClusterQueue
	parent   *quotaNode
	children []*quotaNode
	// isBoundless marks a cohort whose members are not all known.
	isBoundless bool
}

// readQuotaTree returns the node of a queue.
func (c *checker) readQuotaTree(queue *ClusterQueue) *quotaNode {
	own := &quotaNode{object: queue}
	if queue.cohort() == "" {
		return own
	}
	queues, queuesErr := c.cluster.List(c.ctx, kueueKind("ClusterQueue"), "")
	cohorts, cohortsErr := c.cluster.List(c.ctx, kueueKind("Cohort"), "")
	if queuesErr != nil || cohortsErr != nil && !errors.Is(cohortsErr, answer.ErrNoKind) {
		c.Add(workload.Unanswered("the queue's cohort", c.Queue.Path, cmp.Or(queuesErr, cohortsErr))...)
		own.parent = &quotaNode{isBoundless: true}
		return own
	}
	tree := cohortTree{}
	for _, cohort := range untyped.ConvertAll[ClusterQueue](cohorts) {
		tree.cohort(cohort.Name).object = &cohort
		tree.link(tree.cohort(cohort.Name))
	}
	for _, other := range untyped.ConvertAll[ClusterQueue](queues) {
		if other.Name != queue.Name {
			tree.link(&quotaNode{object: &other})
		}
	}
	tree.link(own)
	return own
}

// cohortTree has the cohorts by name.
type cohortTree map[string]*quotaNode

func (t cohortTree) cohort(name string) *quotaNode {
	if t[name] == nil {
		t[name] = &quotaNode{object: &ClusterQueue{}}
	}
	return t[name]
}

// link leaves out an edge that would close a loop.
func (t cohortTree) link(child *quotaNode) {
	if child.object.cohort() == "" {
		return
	}
	parent := t.cohort(child.object.cohort())
	for ancestor := parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor == child {
			return
		}
	}
	child.parent = parent
	parent.children = append(parent.children, child)
}

func findQuota(flavors []FlavorQuotas, of flavorResource) Quota {
	for _, quotas := range flavors {
		if i := slices.IndexFunc(quotas.Resources, func(q Quota) bool { return q.Name == of.resource }); quotas.Name == of.flavor && i >= 0 {
			return quotas.Resources[i]
		}
	}
	return Quota{}
}

func quotaOf(queue *ClusterQueue, of flavorResource) Quota {
	for _, group := range queue.Spec.ResourceGroups {
		if slices.Contains(group.CoveredResources, of.resource) {
			return findQuota(group.Flavors, of)
		}
	}
	return Quota{}
}

func nominalOf(queue *ClusterQueue, of flavorResource) int64 {
	return hardware.Thousandths(quotaOf(queue, of).NominalQuota)
}

// balance is a node's own quota with what its children lend it, and how much of that is in use.
type balance struct {
	quota, used int64
	// kept is the part of the quota that it does not lend.
	kept int64
}

func (n *quotaNode) balance(of flavorResource, reserved usage) balance {
	b := balance{quota: nominalOf(n.object, of), used: reserved(n.object, of)}
	for _, child := range n.children {
		lent := child.balance(of, reserved)
		b.quota = min(hardware.MaxAmount, b.quota+lent.quota-lent.kept)
		b.used = min(hardware.MaxAmount, b.used+max(0, lent.used-lent.kept))
	}
	if limit := quotaOf(n.object, of).LendingLimit; limit != nil {
		b.kept = max(0, b.quota-hardware.Thousandths(*limit))
	}
	return b
}

// available is what the node could still reserve, with borrowing.
func (n *quotaNode) available(of flavorResource, reserved usage) int64 {
	if n.isBoundless {
		return hardware.MaxAmount
	}
	b := n.balance(of, reserved)
	if n.parent == nil {
		return b.quota - b.used
	}
	available := max(0, b.kept-b.used) + n.parent.available(of, reserved)
	if limit := quotaOf(n.object, of).BorrowingLimit; limit != nil {
		available = min(available, b.quota+hardware.Thousandths(*limit)-b.used)
	}
	return min(hardware.MaxAmount, available)
}

// availableUnder remembers each answer, since each takes a walk through the tree.
func (n *quotaNode) availableUnder(reserved usage) func(flavorResource) int64 {
	known := map[flavorResource]int64{}
	return func(of flavorResource) int64 {
		if _, isKnown := known[of]; !isKnown {
			known[of] = max(0, n.available(of, reserved))
		}
		return known[of]
	}
}
