package engine

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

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
}

// Rendering is a Workflow as nvcrectl would print it.
type Rendering struct {
	Verdict
	Name string
	// Object is nil if a rule denies the Workflow before pre-flight.
	Object map[string]any
	// Source and Facts are what it was resolved from, where it got that far.
	Source *resolve.Workflow
	Facts  fleet.Facts
}

// Render resolves a Workflow inline whatever happens, and without a record. The
// result is then judged as the webhook judges one that was resolved in place.
func (e *Engine) Render(ctx context.Context, req Request, opts RenderOptions) (Rendering, error) {
	r, err := e.begin(ctx, req)
	if err != nil {
		return Rendering{}, err
	}
	if verdict, past := r.checkSize(); past {
		return Rendering{Verdict: verdict}, nil
	}
	schema, err := e.Cluster.WorkflowSchema(ctx)
	if err != nil {
		return Rendering{}, err
	}
	out := runtime.DeepCopyJSON(req.Object)
	settings, early := readSettings(annotationsOf(out), nil)
	if opts.DryRun {
		schema.Default(out)
	}
	w, found := resolve.Parse(out, schema.Props)
	if early = append(early, found...); w == nil {
		return Rendering{Verdict: r.rule(judgement{findings: early})}, nil
	}
	forced := cmp.Or(opts.Platform, settings.forced)
	d, err := r.detect(ctx, w, forced, nil)
	if err != nil {
		return Rendering{}, err
	}
	result, found := w.Resolve(d.facts)
	if early = slices.Concat(early, found, d.findings); result == nil {
		return Rendering{Verdict: r.rule(judgement{findings: early}), Source: w, Facts: d.facts}, nil
	}

	rendered := reapply.Created(out, schema).Rendered()
	out["spec"] = runtime.DeepCopyJSON(result.Spec)
	if !rendered {
		stamp(out, result.Annotations, nil)
	}
	j, resolved, err := r.judgeSpec(ctx, out)
	if err != nil {
		return Rendering{}, err
	}
	if !rendered {
		j.findings = slices.DeleteFunc(j.findings, func(f finding.Finding) bool { return f.Rule == finding.WorkflowStaleRender })
	}
	j.origins, j.written = result.Origins, append(j.written, early...)
	rendering := Rendering{Source: w, Facts: d.facts}
	if !r.rule(j).Denied() {
		rendering.Object = out
	}
	if opts.DryRun && resolved != nil {
		r.preflight(ctx, &j, resolved, true)
		j.add(refusedByCRD(KindWorkflow, schema.Validate(out), j.findings)...)
	}
	rendering.Verdict = r.rule(j)
	return rendering, nil
}
