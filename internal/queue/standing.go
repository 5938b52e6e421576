package queue

import (
	"cmp"
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Standing is where a new workload would stand in its queue of Kueue.
type Standing struct {
	ClusterQueue string `json:"clusterQueue"`
	// Free is what the queue could give now, of the resource that it is shortest of.
	Free string `json:"free"`
	// Ahead counts the workloads that wait there with no lower priority. Where those cannot be read, it counts all that wait.
	Ahead int `json:"ahead"`
	// Preempts counts the workloads that would make way for it, and Preempted names them as namespace/name.
	Preempts  int      `json:"preempts"`
	Preempted []string `json:"preempted,omitempty"`
}

// StandingOf returns nil for a workload that is in no queue, or in one that is not known.
func StandingOf(ctx context.Context, api cluster.API, w *workload.Workload, turn workload.Turn) *Standing {
	c := &checker{Workload: w, ctx: ctx, cluster: api}
	var local LocalQueue
	if cluster.GetInto(ctx, api, localQueueKind, w.Namespace, cmp.Or(w.Queue.Name, defaultQueue), &local) != nil {
		return nil
	}
	queue, _ := c.readClusterQueue(&local) // the checks have reported why there is none
	if queue == nil || turn.Choices[0][0].Flavor.Name == "" && !turn.HasUnknownChoices {
		return nil
	}
	config, _ := c.readConfig()
	podSets, _ := c.countPodSets(config)
	demands, quotas := c.demandsOf(queue, podSets, false), c.readQuotaTree(queue.ClusterQueue)
	if len(demands) == 0 {
		return nil
	}
	name, _, free := scarcest(demands, quotas.availableUnder(reservedNow))
	s := &Standing{ClusterQueue: queue.Name, Free: hardware.FormatAmount(name, free) + " " + string(name), Ahead: c.countAhead(queue)}
	if turn.Preempts {
		for _, victim := range c.victims(queue, quotas, demands) {
			s.Preempts, s.Preempted = s.Preempts+1, append(s.Preempted, victim.Namespace+"/"+runName(victim))
		}
	}
	return s
}

func runName(w Workload) string {
	if len(w.OwnerReferences) > 0 {
		return w.OwnerReferences[0].Name
	}
	return w.Name
}

func (c *checker) countAhead(queue *openQueue) (ahead int) {
	pending := queue.Status.PendingWorkloads
	if pending == 0 {
		return 0
	}
	locals, localsErr := c.cluster.List(c.ctx, localQueueKind, metav1.NamespaceAll)
	others, othersErr := c.cluster.List(c.ctx, kueueKind("Workload"), metav1.NamespaceAll)
	if localsErr != nil || othersErr != nil {
		return pending
	}
	leadHere := sets.New[types.NamespacedName]()
	for _, local := range untyped.ConvertAll[LocalQueue](locals) {
		if local.Spec.ClusterQueue == queue.Name {
			leadHere.Insert(types.NamespacedName{Namespace: local.Namespace, Name: local.Name})
		}
	}
	priority := c.priority()
	for _, other := range untyped.ConvertAll[Workload](others) {
		isWaiting := other.Status.Admission.ClusterQueue == "" && !other.hasFinished()
		if isWaiting && other.Spec.Priority >= priority && leadHere.Has(types.NamespacedName{Namespace: other.Namespace, Name: other.Spec.QueueName}) {
			ahead++
		}
	}
	return min(ahead, pending)
}

// victims goes in Kueue's order: other queues first, then the lowest priority, then the newest. It stops when enough is free.
func (c *checker) victims(queue *openQueue, quotas *quotaNode, demands []demand) (victims []Workload) {
	objects, _ := c.cluster.List(c.ctx, kueueKind("Workload"), metav1.NamespaceAll) // who may not read them is told of none
	priority := c.priority()
	candidates := slices.DeleteFunc(untyped.ConvertAll[Workload](objects), func(other Workload) bool { return !queue.mayPreempt(other, priority) })
	rank := func(other Workload) int {
		if other.Status.Admission.ClusterQueue == queue.Name {
			return 1
		}
		return 0
	}
	slices.SortFunc(candidates, func(a, b Workload) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Spec.Priority, b.Spec.Priority), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
	lacking := func(gone []Workload) int64 {
		_, need, have := scarcest(demands, quotas.availableUnder(queue.without(preemptibleOf(queue, gone, priority))))
		return need - have
	}
	short := lacking(nil)
	for i := 0; i < len(candidates) && short > 0 && c.ctx.Err() == nil; i++ {
		if with := append(slices.Clip(victims), candidates[i]); lacking(with) != short {
			victims, short = with, lacking(with)
		}
	}
	return victims
}

// OtherQueues returns the names of the namespace's other LocalQueues.
func OtherQueues(ctx context.Context, api cluster.API, w *workload.Workload) []string {
	locals, _ := api.List(ctx, localQueueKind, w.Namespace) // without them none is offered
	return slices.DeleteFunc(untyped.Names(locals), func(name string) bool { return name == cmp.Or(w.Queue.Name, defaultQueue) })
}
