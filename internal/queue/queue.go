// Package queue judges whether a workload gets its turn: past the namespace's ResourceQuotas, and
// out of its Kueue or KAI queue. Data that is missing or unreadable is unknown, and never denies.
package queue

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// State is the quotas and the Kueue queue that a workload meets, whatever its pods ask for.
type State struct {
	findings []finding.Finding
	quotas   []corev1.ResourceQuota
	// kueue is nil where no ClusterQueue takes the workload, or that is not known.
	kueue *kueueState
	// isKueueUnknown says that the workload names a queue which could not be read.
	isKueueUnknown bool
}

// Result is what the queues make of a workload.
type Result struct {
	Findings []finding.Finding
	// Choices are the ways in which the workload could be admitted, the likeliest first. There is at least one.
	Choices [][]workload.QueuedPodSet
}

// checker is one call of [Read] or [Check].
type checker struct {
	*workload.Workload
	workload.Report
	ctx      context.Context
	cluster  cluster.Reader
	admitted []workload.AdmittedPodSet
}

// Read needs no pod, so it can go on while the dry-runs are on their way.
func Read(ctx context.Context, from cluster.Reader, w *workload.Workload) (state State) {
	ofKueue := &checker{Workload: w, ctx: ctx, cluster: from}
	ofQuotas := &checker{Workload: w, ctx: ctx, cluster: from}
	calls := cluster.NewCalls(from)
	calls.Go(func() { state.quotas = ofQuotas.readQuotas() })
	state.kueue, state.isKueueUnknown = ofKueue.readKueue()
	calls.Wait()
	state.findings = slices.Concat(ofKueue.Findings, ofQuotas.Findings)
	return state
}

// Check holds the admitted pods to the state. It reads only KAI's queues, which a pod may get its name for in admission.
func Check(ctx context.Context, from cluster.Reader, w *workload.Workload, state State, admitted []workload.AdmittedPodSet) Result {
	c := &checker{Workload: w, ctx: ctx, cluster: from, admitted: admitted}
	c.checkKAIQueue()
	c.Add(state.findings...)
	assignments := []assignment{nil}
	if state.kueue != nil {
		assignments = c.assignFlavors(state.kueue)
	}
	c.checkQuotas(state.quotas)

	result := Result{Findings: workload.InPlaceOf(c.Findings, finding.FitQuota, finding.FitQueue)}
	for _, flavors := range assignments {
		choice := make([]workload.QueuedPodSet, len(admitted))
		for i, pods := range admitted {
			choice[i] = workload.QueuedPodSet{AdmittedPodSet: pods, Flavor: flavors[pods.Name], IsQueueUnknown: state.isKueueUnknown}
		}
		result.Choices = append(result.Choices, choice)
	}
	return result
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
