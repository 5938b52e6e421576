// Package queue judges whether a workload gets its turn: out of its queue in Kueue, KAI or Volcano,
// and past the namespace's ResourceQuotas. Data that is missing or unreadable is unknown, and never denies.
package queue

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// State is what can be told of a workload before admission has seen its pods.
type State struct {
	// Turn is what Kueue does with the workload.
	Turn workload.Turn
	// ofKueue is what has been found in reading that.
	ofKueue []finding.Finding
}

// Refuses reports whether Kueue could never admit the workload.
func (s State) Refuses() bool { return slices.ContainsFunc(s.ofKueue, workload.StopsObject) }

// Admitted is what admission has made of a workload.
type Admitted struct {
	PodSets []workload.AdmittedPodSet
	// Existing names those of its dependencies that are there already.
	Existing sets.Set[string]
}

// checker is one call of [Read], or of a check.
type checker struct {
	*workload.Workload
	workload.Report
	ctx      context.Context
	cluster  cluster.API
	admitted Admitted
}

// Read does Kueue's part, which goes by the templates. It can go on while the first dry-runs are on their way.
func Read(ctx context.Context, api cluster.API, w *workload.Workload) (state State) {
	if len(w.PodSets) == 0 {
		return State{Turn: workload.Unqueued(w)}
	}
	c := &checker{Workload: w, ctx: ctx, cluster: api}
	state.Turn = c.awaitKueue()
	state.ofKueue = c.Findings
	return state
}

// ReadAhead asks for what [CheckQuotas] will, of a view that remembers its answers.
func ReadAhead(ctx context.Context, remembering cluster.Reader, w *workload.Workload) {
	_, _ = remembering.List(ctx, quotaKind, w.Namespace)
}

// CheckQueues adds to Kueue's word what goes by the admitted pods: the queues of their scheduler.
func CheckQueues(ctx context.Context, api cluster.API, w *workload.Workload, state State, admitted Admitted) []finding.Finding {
	c := &checker{Workload: w, ctx: ctx, cluster: api, admitted: admitted}
	c.Add(state.ofKueue...)
	if !state.Turn.RunsElsewhere {
		c.checkKAIQueue()
		c.checkVolcanoQueue()
	}
	return workload.InPlaceOf(c.Findings, finding.FitQuota, finding.FitQueue)
}

// CheckQuotas holds the admitted pods, and all else that the workload creates, against the namespace's ResourceQuotas.
func CheckQuotas(ctx context.Context, api cluster.API, w *workload.Workload, state State, admitted Admitted) []finding.Finding {
	c := &checker{Workload: w, ctx: ctx, cluster: api, admitted: admitted}
	if len(w.PodSets) > 0 && !state.Turn.RunsElsewhere {
		quotas := c.readQuotas()
		c.checkPodQuotas(quotas)
		c.checkObjectQuotas(quotas)
	}
	return workload.InPlaceOf(c.Findings, finding.FitQuota, finding.FitQueue)
}

// read decodes an object into a typed view. It returns nil, NotFound, or an error that it has reported.
func (c *checker) read(kind schema.GroupKind, name string, path *field.Path, into any) error {
	err := cluster.GetInto(c.ctx, c.cluster, kind, c.Namespace, name, into)
	c.Add(workload.Unanswered(kind.Kind+"/"+name, path, err)...)
	return err
}

func (c *checker) hintAtName(kind schema.GroupKind, name, otherwise string) string {
	return workload.HintAtName(c.ctx, c.cluster, kind, c.Namespace, name, otherwise)
}

// podsOf returns the admitted pod sets that name a scheduler.
func (c *checker) podsOf(scheduler string) []workload.AdmittedPodSet {
	return slices.DeleteFunc(slices.Clone(c.admitted.PodSets), func(pods workload.AdmittedPodSet) bool {
		return pods.Pod.Spec.SchedulerName != scheduler || pods.Count() == 0
	})
}

// certainRequests is what some pod sets are sure to hold at one time.
func certainRequests(podSets []workload.AdmittedPodSet) hardware.Amounts {
	total := hardware.Amounts{}
	for _, pods := range podSets {
		requests := hardware.RequestsOf(pods.Pod)
		for _, name := range pods.DoubtfulRequests {
			delete(requests, name)
		}
		if !pods.RunsToCompletionFirst {
			total.AddTimes(requests, pods.Count())
		}
	}
	return total
}
