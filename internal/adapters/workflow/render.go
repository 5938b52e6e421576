package workflow

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workload"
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
	Kind, Name string
	// Object is nil if a rule denies the Workflow before pre-flight.
	Object map[string]any
	// Created are the objects that follow from it, in that order, down to one pod for each replicated job.
	Created []*unstructured.Unstructured
	// Source and Facts are what it was resolved from, where it got that far.
	Source *resolve.Workflow
	Facts  fleet.Facts
}

// Render resolves a Workflow inline, and then judges it as the webhook judges one that was resolved in place.
func Render(ctx context.Context, e *engine.Engine, req workload.Request, opts RenderOptions) (out Rendering, err error) {
	out.Kind, out.Name = nvcre.WorkflowKind.Kind, fieldpath.At[string](req.Object, "metadata", "name")
	inlined, err := inline(ctx, e.Cluster, req, opts)
	if err != nil {
		return out, err
	}
	out.Source, out.Facts = inlined.Parsed, inlined.Facts
	ofResolving, err := e.Rule(ctx, req, inlined.Findings)
	out.Verdict = ofResolving
	if err != nil || inlined.Object == nil {
		return out, err
	}

	req.Object = inlined.Object
	verdict, err := e.ValidateWith(ctx, req, Adapter{SpecOnly: true, rendered: &inlined})
	if !verdict.Denied() && !ofResolving.Denied() {
		out.Object = inlined.Object
	}
	if opts.DryRun && err == nil {
		verdict, err = e.ValidateWith(ctx, req, Adapter{rendered: &inlined, schemaErrs: inlined.Schema.Validate(inlined.Object)})
	}
	out.Verdict = verdict.And(ofResolving)
	if opts.Objects && err == nil {
		out.addCreated(predictFirstJob(ctx, e.Cluster, req, inlined.Result.Spec, inlined.Nodes))
	}
	return out, err
}

func inline(ctx context.Context, on cluster.View, req workload.Request, opts RenderOptions) (workflow.Inlined, error) {
	if tooLarge := engine.CheckSize(req); tooLarge != nil {
		return workflow.Inlined{Findings: tooLarge}, nil
	}
	manifest := req.Object
	if opts.DryRun {
		schema, err := on.WorkflowSchema(ctx)
		if err != nil {
			return workflow.Inlined{}, err
		}
		manifest = runtime.DeepCopyJSON(manifest)
		schema.Default(manifest)
	}
	return workflow.Inline(ctx, on, manifest, opts.Platform)
}

// addCreated prefers the objects that admission has returned.
func (r *Rendering) addCreated(job firstJob) {
	for _, object := range slices.Concat(job.workload.Dependencies, job.workload.Parents) {
		r.Created = append(r.Created, object.Sent)
	}
	switch gap := job.workload.Gap; {
	case gap.Cause != finding.NoGap:
		r.NotChecked = append(r.NotChecked, "the JobSet, its Jobs and their pods, since "+gap.Why)
	case r.Children != nil:
		r.Created = append(r.Created, r.Children...)
	default:
		for _, object := range workload.Predict(job.workload.Children) {
			r.Created = append(r.Created, object)
		}
	}
}
