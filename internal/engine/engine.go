// Package engine is the flow that every object goes through: its size, its kind's
// checks, its old faults and the policy. It knows no kind. The webhooks, the
// commands and the audit all call it, and so get the same findings.
package engine

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

// Engine judges objects for one cluster. It is safe for concurrent use.
// An error of its methods means that it could not decide.
type Engine struct {
	// Kinds are by name. An object of another kind passes.
	Kinds      map[string]Kind
	Namespaces Namespaces
	// Policy returns the policy in force. A request is judged by one throughout.
	Policy func() *policy.Policy
	// Registry is nil where no registry may be called.
	Registry image.Registry
	// WarnsOfUnchecked is for a caller that can show only findings, as a webhook can.
	WarnsOfUnchecked bool
	// OpenValues are texts of a file that are still to be filled in. The policy's own rules see them as unknown.
	OpenValues sets.Set[string]
}

// Namespaces are what a policy's scopes and its own rules read.
type Namespaces interface {
	NamespaceLabels(ctx context.Context, name string) (labels.Set, error)
	// Namespace returns nil for one that is not known.
	Namespace(ctx context.Context, name string) (*corev1.Namespace, error)
}

// Run takes a request through one stage, unless it is too large, and applies the policy.
func (e *Engine) Run(ctx context.Context, req Request, stage Stage) (Verdict, error) {
	review, err := e.begin(ctx, req)
	if err != nil {
		return Verdict{}, err
	}
	return review.run(ctx, stage)
}

func (r *Review) run(ctx context.Context, stage Stage) (Verdict, error) {
	r.Add(checkSize(r.Request)...)
	if r.pastLimit() {
		return r.Verdict(), nil
	}
	if err := stage(ctx, r); err != nil {
		return Verdict{}, err
	}
	return r.Verdict().withoutSecretsOf(r.Object), nil
}

// Mutate returns the object to store. It reports only what Validate will not be able to see.
func (e *Engine) Mutate(ctx context.Context, req Request) (map[string]any, Verdict, error) {
	stored, mutator := req.Object, e.Kinds[req.Kind()].Mutator
	if mutator == nil || req.Object == nil || mutator.Skips(req) {
		return stored, Verdict{}, nil
	}
	ctx, end := telemetry.StartSpan(ctx, "mutate")
	defer end()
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
	if !isJudged || deletesAgain || kind.JudgedElsewhere != nil && kind.JudgedElsewhere(req, e.Policy()) {
		return Verdict{}, nil
	}
	ctx, end := telemetry.StartSpan(ctx, "validate")
	defer end()
	if req.keepsSpec() {
		return e.validateMetadata(ctx, req)
	}
	validate := withDenyingRules(markingUnmendable(kind.Validate))
	verdict, err := e.Run(ctx, req, e.sayingUnchecked(withAdvisoryRules(forgivingOldFaults(validate))))
	if err == nil && !verdict.Denied() && !req.DryRun && kind.Admitted != nil {
		kind.Admitted(req)
	}
	return verdict, err
}

// validateMetadata judges an update that keeps the spec. Only a rule of the policy's own can mind one.
func (e *Engine) validateMetadata(ctx context.Context, req Request) (Verdict, error) {
	if req.releasesDelete() || len(customRulesFor(req, e.Policy())) == 0 {
		return Verdict{}, nil
	}
	review, err := e.begin(ctx, req)
	if err != nil {
		return Verdict{}, err
	}
	if len(review.denyingRules()) == 0 && checkSize(req) != nil {
		return Verdict{}, nil // a limit would deny in the name of rules that never do
	}
	noChecks := func(context.Context, *Review) error { return nil }
	return review.run(ctx, withAdvisoryRules(forgivingOldFaults(withDenyingRules(noChecks))))
}

// Audit returns what a create of a stored object would get today.
func (e *Engine) Audit(ctx context.Context, stored map[string]any) (Verdict, error) {
	return e.Validate(ctx, Request{Object: stored, Namespace: fieldpath.At[string](stored, "metadata", "namespace"), DryRun: true})
}

func (e *Engine) begin(ctx context.Context, req Request) (review *Review, err error) {
	review = &Review{Request: req, Policy: e.Policy(), kind: e.Kinds[req.Kind()], namespaces: e.Namespaces, openValues: e.OpenValues}
	if req.Namespace != "" && review.Policy.HasScopes() {
		review.namespaceLabels, err = e.Namespaces.NamespaceLabels(ctx, req.Namespace)
	}
	review.customRules = customRulesFor(req, review.Policy)
	if review.kind.IsByQueue != nil && review.kind.IsByQueue(req) {
		review.customRules = onPods(review.customRules)
	}
	review.exceptions = exceptionsFor(req, review.Policy, time.Now())
	review.images = &image.Inquiry{Policy: review.Policy.Images(review.namespaceLabels), Registry: e.Registry}
	return review, err
}
