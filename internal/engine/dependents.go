package engine

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A rule on pods is not for a runtime by itself, which a run may mend. But a run that is stored
// takes its next pods from whatever its runtime has become, with no further write to judge.

// The rules that such a gap stands for hold in other namespaces. It stands for request.limit in their place, which always denies.

var errFound = errors.New("a run would break a rule")

// checkDependents reports the first stored run that would break a rule with this runtime, and does not with the one before.
func (r *review) checkDependents(ctx context.Context) (found []finding.Finding) {
	if isAudit := r.Old == nil && r.IsStored(); isAudit {
		return nil
	}
	for _, kind := range r.kind.RuntimeOf {
		if len(onPods(r.policy.Custom(kind.Kind))) == 0 {
			continue
		}
		err := r.cluster.Mentioning(ctx, kind, r.Namespace, r.Name(), func(stored map[string]any) error {
			broken, err := r.newDenialsOf(ctx, stored)
			found = append(found, broken...)
			if len(broken) > 0 {
				return errFound
			}
			return err
		})
		switch {
		case errors.Is(err, errFound):
			return found
		case err != nil && !errors.Is(err, answer.ErrNotChecked): // files are each judged with their runtime anyway
			gap := finding.Unverified(specPath, "could not check the policy's rules on each %s that names it: %s; try again", kind.Kind, answer.Trouble(err))
			found = append(found, gap.AsUnfinished(finding.RequestLimit))
		}
	}
	return found
}

// newDenialsOf returns what a stored run would be refused for with the request's runtime, as findings about that runtime.
func (r *review) newDenialsOf(ctx context.Context, stored map[string]any) (found []finding.Finding, _ error) {
	dependent := workload.Request{Object: stored, Namespace: fieldpath.At[string](stored, "metadata", "namespace"), User: r.User, Settings: r.Settings}
	if dependent.HasEnded("Complete", "Succeeded", "Failed") {
		return nil, nil
	}
	denials, err := r.denialsWith(ctx, dependent, r.Object)
	if len(denials) == 0 || err != nil {
		return nil, err
	}
	before, err := r.denialsWith(ctx, dependent, r.Old)
	if err != nil {
		return nil, err
	}
	// A cluster-scoped runtime's Events are in the namespace default, where a run of another is not to be named.
	which := "a " + dependent.Kind() + " that names it"
	if r.Namespace != "" {
		which = "the " + dependent.Kind() + " " + finding.Quote(dependent.Name())
	}
	for _, f := range denials {
		if slices.ContainsFunc(before, func(old fault) bool { return old.Rule == f.Rule }) {
			continue
		}
		moved := finding.New(f.Rule, specPath.Child("template"), "%s would be refused with this runtime: %s", which, f.Message())
		if f.Gap.Cause != finding.NoGap {
			moved = moved.AsUnknown().AsUnfinished(finding.RequestLimit) // or an unreadable runtime would pass
		}
		found = append(found, moved)
	}
	return found, nil
}

// denialsWith judges a run in its own namespace and with its own exceptions. The runtime may be nil.
func (r *review) denialsWith(ctx context.Context, dependent workload.Request, runtime map[string]any) ([]fault, error) {
	d := r.of(dependent)
	d.cluster = withObject{View: r.cluster, kind: r.kind.GroupKind(), name: r.Name(), object: runtime}
	d.customRules = onPods(r.policy.Custom(d.Kind()))
	d.exceptions = exceptionsFor(dependent, r.policy, time.Now())
	if err := d.readNamespace(ctx); err != nil {
		return nil, err
	}
	faults := d.checkRules(ctx, d.denyingRules())
	return slices.DeleteFunc(faults, func(f fault) bool { return !d.denies(f) }), ctx.Err()
}

// withObject is a cluster in which one object is another, or is unknown if that is nil.
type withObject struct {
	cluster.View
	kind   schema.GroupKind
	name   string
	object map[string]any
}

func (c withObject) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	switch {
	case kind != c.kind || name != c.name:
		return c.View.Get(ctx, kind, namespace, name)
	case c.object == nil:
		return nil, answer.ErrNotChecked
	}
	return c.object, nil
}
