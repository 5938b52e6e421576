// Package engine is the flow that every object goes through. It knows no kind. The
// webhooks, the commands and the audit all call it, and so get the same findings.
// Only the engine asks the policy what a finding does to a request.
package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Engine judges objects for one cluster. It is safe for concurrent use.
// An error of its methods means that it could not decide.
type Engine struct {
	// Kinds are those that are judged. An object of another kind passes.
	Kinds   map[schema.GroupVersionKind]KindInfo
	Cluster cluster.View
	// Policy returns the policy in force. A request is judged by one throughout.
	Policy func() *policy.Policy
	// Registry is nil where no registry may be called.
	Registry image.Registry
	// WarnsOfUnchecked is for a caller that can show only findings, as a webhook can.
	WarnsOfUnchecked bool
	OpenValues       OpenValues
	// Observes, if set, reports a namespace in which nothing is denied. Only the server sets it.
	Observes func(p *policy.Policy, namespace string) bool
}

// OpenValues are the values of a file that are still to be filled in, such as ${TAG}.
type OpenValues struct {
	// Texts are unknown to the policy's own rules.
	Texts sets.Set[string]
	// Affect, if set, reports a finding that may be gone once they are filled in.
	Affect func(finding.Finding) bool
	// What is listed as not checked in the place of such a finding.
	What string
}

// Validate judges the object that would be stored.
func (e *Engine) Validate(ctx context.Context, req workload.Request) (Verdict, error) {
	kind, isJudged := e.Kinds[req.GroupVersionKind()]
	if !isJudged {
		return Verdict{}, nil
	}
	return e.ValidateWith(ctx, req, kind.Adapter)
}

// ValidateWith is Validate with another adapter than the kind's own.
func (e *Engine) ValidateWith(ctx context.Context, req workload.Request, adapter workload.Adapter) (Verdict, error) {
	r := e.newReview(req, adapter)
	if r.isSkipped() || r.isControllers(ctx) {
		return Verdict{}, nil
	}
	ctx, end := telemetry.StartSpan(ctx, "validate")
	defer end()
	if err := r.readNamespace(ctx); err != nil {
		return Verdict{}, err
	}
	verdict, err := r.validate(ctx)
	verdict = r.asEnforced(verdict)
	if listener, listens := adapter.(Listener); listens && err == nil && !verdict.Denied() && !req.DryRun && !req.KeepsSpec() {
		listener.Admitted(e.Cluster, req)
	}
	return verdict, err
}

// Mutate returns the object to store. It reports only what Validate will not be able to see.
func (e *Engine) Mutate(ctx context.Context, req workload.Request) (map[string]any, Verdict, error) {
	return e.mutate(ctx, req, nil)
}

func (e *Engine) mutate(ctx context.Context, req workload.Request, memo *Memo) (map[string]any, Verdict, error) {
	adapter := e.Kinds[req.GroupVersionKind()].Adapter
	mutator, mutates := adapter.(Mutator)
	if !mutates || req.Object == nil || mutator.LeavesAlone(req) {
		return req.Object, Verdict{}, nil
	}
	ctx, end := telemetry.StartSpan(ctx, "mutate")
	defer end()
	r := e.newReview(req, adapter)
	if err := r.readNamespace(ctx); err != nil {
		return req.Object, Verdict{}, err
	}
	if tooLarge := CheckSize(req); tooLarge != nil {
		return req.Object, r.asEnforced(r.verdict(asFaults(tooLarge))), nil
	}
	denies := func(f finding.Finding) bool { return !r.isObserved() && r.denies(fault{Finding: f}) }
	stored, found, err := mutator.Mutate(ctx, Mutation{Request: r.Request, Cluster: e.Cluster, Policy: r.policy, Denies: denies, IsObserved: r.isObserved(), Memo: memo})
	if err != nil {
		return nil, Verdict{}, err
	}
	return stored, r.asEnforced(r.verdict(asFaults(found))), nil
}

// Audit returns what a create of a stored object would get today.
func (e *Engine) Audit(ctx context.Context, stored map[string]any) (Verdict, error) {
	return e.Validate(ctx, workload.Request{Object: stored, Namespace: fieldpath.At[string](stored, "metadata", "namespace"), DryRun: true})
}

// Rule applies the policy to findings that only the caller can make.
func (e *Engine) Rule(ctx context.Context, req workload.Request, found []finding.Finding) (Verdict, error) {
	if len(found) == 0 {
		return Verdict{}, nil
	}
	r := e.newReview(req, nil)
	if err := r.readNamespace(ctx); err != nil {
		return Verdict{}, err
	}
	return r.verdict(asFaults(found)), nil
}
