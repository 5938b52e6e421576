// Package engine is the flow that every object goes through: its size, its kind's
// checks, its old faults and the policy. It knows no kind. The webhooks, the
// commands and the audit all call it, and so get the same findings.
package engine

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
)

type object = map[string]any

// Engine judges objects for one cluster. It is safe for concurrent use.
// An error of its methods means that it could not decide.
type Engine struct {
	// Kinds are by name. An object of another kind passes.
	Kinds      map[string]Kind
	Namespaces Namespaces
	// Policy returns the policy in force. A request is judged by one throughout.
	Policy func() *policy.Policy
}

// Namespaces gives the labels that a policy's scopes select by.
type Namespaces interface {
	NamespaceLabels(ctx context.Context, name string) (labels.Set, error)
}

// Run takes a request through one stage, unless it is too large, and applies the policy.
func (e *Engine) Run(ctx context.Context, req Request, stage Stage) (Verdict, error) {
	review, err := e.begin(ctx, req)
	if err != nil {
		return Verdict{}, err
	}
	review.Add(checkSize(req)...)
	if !review.pastLimit() {
		err = stage(ctx, review)
	}
	if err != nil {
		return Verdict{}, err
	}
	return review.Verdict(), nil
}

// Mutate returns the object to store. It reports only what Validate will not be able to see.
func (e *Engine) Mutate(ctx context.Context, req Request) (map[string]any, Verdict, error) {
	stored, mutator := req.Object, e.Kinds[req.Kind()].Mutator
	if mutator == nil || req.Object == nil || mutator.Skips(req) {
		return stored, Verdict{}, nil
	}
	verdict, err := e.Run(ctx, req, func(ctx context.Context, review *Review) (err error) {
		stored, err = mutator.Mutate(ctx, review)
		return err
	})
	return stored, verdict, err
}

// Validate judges the object that would be stored.
func (e *Engine) Validate(ctx context.Context, req Request) (Verdict, error) {
	kind, isJudged := e.Kinds[req.Kind()]
	deletesAgain := req.Object == nil && req.Terminating()
	keepsSpec := req.isUpdate() && req.SameSpec()
	if !isJudged || deletesAgain || keepsSpec {
		return Verdict{}, nil
	}
	verdict, err := e.Run(ctx, req, forgivingOldFaults(kind.Validate))
	if err == nil && !verdict.Denied() && !req.DryRun && kind.Admitted != nil {
		kind.Admitted(req)
	}
	return verdict, err
}

// Audit returns what a create of a stored object would get today.
func (e *Engine) Audit(ctx context.Context, stored map[string]any) (Verdict, error) {
	return e.Validate(ctx, Request{Object: stored, Namespace: fieldpath.At[string](stored, "metadata", "namespace"), DryRun: true})
}

func (e *Engine) begin(ctx context.Context, req Request) (review *Review, err error) {
	review = &Review{Request: req, Policy: e.Policy(), family: e.Kinds[req.Kind()].Family}
	if req.Namespace != "" && review.Policy.HasScopes() {
		review.namespaceLabels, err = e.Namespaces.NamespaceLabels(ctx, req.Namespace)
	}
	return review, err
}
