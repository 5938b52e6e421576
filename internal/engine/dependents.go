package engine

import (
	"context"
	"slices"
	"time"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The guards hold for whatever a stored run can become, also through a change to its runtime.

// GuardsPodsOf reports whether the policy has a rule for a kind that a runtime could break.
func (r *Review) GuardsPodsOf(kind string) bool { return len(onPods(r.Policy.Custom(kind))) > 0 }

// JudgeDependent returns what those rules would deny in a stored object, in its own namespace and with its own exceptions.
func (r *Review) JudgeDependent(ctx context.Context, stored map[string]any, views Views) (_ []finding.Finding, err error) {
	dependent := r.Fresh()
	dependent.Request = Request{Object: stored, Namespace: fieldpath.At[string](stored, "metadata", "namespace"), User: r.User}
	if r.Policy.HasScopes() {
		dependent.namespaceLabels, err = r.namespaces.NamespaceLabels(ctx, dependent.Namespace)
	}
	if err != nil {
		return nil, err
	}
	dependent.exceptions = exceptionsFor(dependent.Request, r.Policy, time.Now())
	dependent.customRules = onPods(r.Policy.Custom(dependent.Kind()))
	dependent.kind.Views = views
	dependent.checkRules(ctx, dependent.denyingRules())
	// A rule that cannot be judged on the new runtime counts as broken by it, or an unreadable runtime would pass.
	return slices.Concat(dependent.Denials(dependent.Written), dependent.Unfinished), ctx.Err()
}
