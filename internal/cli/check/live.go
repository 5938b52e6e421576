package check

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Someone with the rights to one namespace cannot read the nodes. Gantry's webhook can, and answers a dry-run.

func (s *subject) endsInPods() bool {
	kind, _ := adapters.Find(s.kind)
	return kind.IsRun() || s.kind == nvcre.WorkflowKind
}

// withWebhook takes the command's own verdict, and asks the webhook where that has gaps.
func (c *Checker) withWebhook(ctx context.Context, s *subject, own engine.Verdict, ownErr error) (engine.Verdict, error) {
	isForbidden := apierrors.IsForbidden(ownErr)
	isUnverified := func(r engine.Ruling) bool { return r.Rule == finding.PreflightUnverified }
	hasGaps := len(own.NotChecked) > 0 || slices.ContainsFunc(own.Rulings, isUnverified)
	if !s.endsInPods() || !isForbidden && (ownErr != nil || !hasGaps || own.Denied()) {
		return own, ownErr
	}
	object := (&unstructured.Unstructured{Object: c.prepare(s.object, s)}).DeepCopy()
	object.SetNamespace(s.namespace)
	object.SetResourceVersion("")
	heard := engine.Heard(c.Live.Try(ctx, object, workload.PlanManager))

	// The webhook does not see the other objects of the files.
	lacksFile := func(r engine.Ruling) bool {
		isOfObject := r.Rule == finding.PreflightRuntimeMissing || r.Rule == finding.PreflightReference
		return isOfObject && ownErr == nil && !slices.ContainsFunc(own.Rulings, func(same engine.Ruling) bool { return same.Rule == r.Rule && same.Path == r.Path })
	}
	switch {
	case heard.Plan != nil && isForbidden:
		return heard.CompletedBy(nil), nil
	case heard.Plan != nil && !slices.ContainsFunc(heard.Rulings, lacksFile):
		return heard.CompletedBy(&own), nil
	case isForbidden && c.Plans:
		return engine.Verdict{NotChecked: []string{ownErr.Error()}, Plan: &engine.Plan{Outlook: engine.Unknown, Reason: ownErr.Error()}}, nil
	}
	return own, ownErr
}

// replaced returns the object as an update of itself would find it, if it is stored and runs until it is deleted. Its own pods are then not in its way.
func (c *Checker) replaced(ctx context.Context, s *subject) map[string]any {
	kind, _ := adapters.Find(s.kind)
	if c.Live == nil || kind.Templated == nil || kind.Templated.HasEnded != nil {
		return nil
	}
	stored, err := c.Live.Get(ctx, s.kind.GroupKind(), s.namespace, s.name)
	if err != nil {
		return nil
	}
	stored["spec"] = s.object["spec"]
	return stored
}
