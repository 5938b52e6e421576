package workflow

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// RenderOptions says how far Render goes.
type RenderOptions struct {
	// Platform forces the platform, ahead of the Workflow's own annotation.
	Platform string
	// DryRun adds the CRD's defaults and validation, pre-flight and fit.
	DryRun bool
	// Objects asks for what would be created.
	Objects bool
}

// Rendering is a Workflow as nvcrectl would print it.
type Rendering struct {
	engine.Verdict
	DryRuns []preflight.Row
	Name    string
	// Object is nil if a rule denies the Workflow before pre-flight.
	Object map[string]any
	// Created are the objects that follow from it, in that order, down to one pod for each replicated job.
	Created []*unstructured.Unstructured
	// Source and Facts are what it was resolved from, where it got that far.
	Source *resolve.Workflow
	Facts  fleet.Facts
}

// Render resolves a Workflow inline whatever happens, and without a record. The
// result is then judged as the webhook judges one that was resolved in place.
func Render(ctx context.Context, e *engine.Engine, cluster Cluster, req engine.Request, opts RenderOptions) (Rendering, error) {
	r := &renderer{cluster: cluster, opts: opts}
	verdict, err := e.Run(ctx, req, r.render)
	r.Verdict = verdict
	r.Name = fieldpath.At[string](req.Object, "metadata", "name")
	return r.Rendering, err
}

type renderer struct {
	Rendering
	cluster Cluster
	opts    RenderOptions
}

func (r *renderer) render(ctx context.Context, review *engine.Review) error {
	schema, err := r.cluster.WorkflowSchema(ctx)
	if err != nil {
		return err
	}
	out := runtime.DeepCopyJSON(review.Object)
	if r.opts.DryRun {
		schema.Default(out)
	}
	settings, settingsFindings := readSettings(annotationsOf(out), nil)
	resolved, err := resolveManifest(ctx, r.cluster, out, schema, cmp.Or(r.opts.Platform, settings.forced), nil)
	if err != nil {
		return err
	}
	review.Written = slices.Concat(settingsFindings, resolved.parseFindings, resolved.resolveFindings, resolved.nodeFindings)
	r.Source, r.Facts = resolved.parsed, resolved.facts
	if resolved.result == nil {
		return nil
	}

	arrivedRendered := reapply.Created(out, schema).Rendered()
	out["spec"] = runtime.DeepCopyJSON(resolved.result.Spec)
	if !arrivedRendered {
		stamp(out, resolved.result.Annotations, nil)
	}

	s := &subject{manifest: out}
	err = engine.RunChecks(ctx, review, s, specChecks(r.cluster))
	review.CheckAsResolved(ctx, out)
	if err != nil {
		return err
	}
	review.Attribute = resolved.result.Origins.Attribute
	if !arrivedRendered { // a platform that the flag forces is not stale
		review.Findings = slices.DeleteFunc(review.Findings, func(f finding.Finding) bool { return f.Rule == finding.WorkflowStaleRender })
	}
	if !review.Verdict().Denied() {
		r.Object = out
	}
	switch {
	case !isResolved(s):
		return nil
	case r.opts.DryRun:
		err = engine.RunChecks(ctx, review, s, runChecks(r.cluster))
		review.Add(review.Refusals(schema.Validate(out), review.Findings)...)
		r.DryRuns = s.preflight.Rows
	case r.opts.Objects:
		err = predictRun(r.cluster)(ctx, review, s)
	}
	if r.opts.Objects && s.predicted.Job != nil {
		r.Created = createdFor(review, s)
	}
	return err
}

// createdFor prefers the objects that admission has returned.
func createdFor(review *engine.Review, s *subject) []*unstructured.Unstructured {
	created := append(slices.Clone(s.predicted.Objects.Dependencies), s.predicted.Job)
	r := s.predicted.Run
	if r == nil {
		return created
	}
	created = append(created, s.predicted.Objects.TrainJob)
	if r.Runtime.Object == nil || r.Unreadable != nil {
		review.NotChecked = append(review.NotChecked, "the JobSet, its Jobs and their pods, for want of a readable "+r.Runtime.Ref.Kind+" "+finding.Quote(r.Runtime.Ref.Name))
		return created
	}
	add := func(predicted *unstructured.Unstructured) *unstructured.Unstructured {
		for _, admitted := range s.preflight.Created {
			if admitted.GetKind() == predicted.GetKind() && admitted.GetName() == predicted.GetName() {
				predicted = admitted
			}
		}
		created = append(created, predicted)
		return predicted
	}
	jobSet := add(r.JobSet())
	for _, pod := range r.Pods {
		if job := r.FirstJob(jobSet, pod); job != nil {
			add(r.FirstPod(add(job)))
		}
	}
	return created
}
