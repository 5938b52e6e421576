package workflow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// A policy's own rules are guards. They see a Workflow as it resolves for the nodes of
// today, and while it has overrides also on each kind of cluster that those tell apart.

// Views returns those of a Workflow.
func (Adapter) Views(ctx context.Context, on cluster.View, req workload.Request) engine.Views {
	return func(yield func(custom.View, error) bool) {
		v := &viewing{Request: req, runtimes: &runtimeMemo{Reader: on}, yield: yield}
		if err := v.all(ctx, on); err != nil && !errors.Is(err, errEnough) {
			yield(custom.View{}, err)
		}
	}
}

var errEnough = errors.New("no further view is wanted")

type viewing struct {
	workload.Request
	workflow.Resolution
	runtimes cluster.Reader
	yield    func(custom.View, error) bool
}

func (v *viewing) all(ctx context.Context, on cluster.View) (err error) {
	v.Resolution, err = workflow.Resolve(ctx, on, v.Object, workflow.Options{})
	if err != nil {
		return err
	}
	if v.Parsed == nil {
		return errors.New("the Workflow cannot be resolved")
	}
	if v.HasNodes() || !v.Parsed.HasOverrides() {
		var today custom.View
		engine.AddFacts(&today, v.Nodes)
		err = v.show(ctx, today, v.Result)
	}
	if err != nil || !v.Parsed.HasOverrides() {
		return err
	}
	return v.elsewhere(ctx)
}

func (v *viewing) elsewhere(ctx context.Context) error {
	overrides := fieldpath.At[[]any](v.Object, "spec", "overrides")
	clusters, err := possible.ClustersOf(ctx, v.Parsed, overrides, "")
	if err != nil {
		return err
	}
	other := custom.View{DeniesOnly: v.HasNodes()}
	if !v.HasNodes() {
		engine.AddFacts(&other, v.Nodes)
	}
	for _, class := range clusters.Classes {
		view := other
		view.Elsewhere = describe(clusters.Describe(class))
		if !v.HasNodes() {
			view.Facts = class.Members // with nodes, a rule about the hardware is about those
		}
		if err := v.showOn(ctx, view, v.Parsed, class.Members[0]); err != nil {
			return err
		}
	}
	// A condition that matches on none of those may still match somewhere.
	for _, index := range clusters.Unmatched {
		other.Elsewhere = fmt.Sprintf("if %s applies", overridesPath.Index(index))
		if err := v.showOn(ctx, other, v.withoutCondition(overrides, index), clusters.Classes[0].Members[0]); err != nil {
			return err
		}
	}
	return nil
}

func describe(clusters []string) string {
	const most = 3
	switch {
	case len(clusters) == 0:
		return ""
	case len(clusters) > most:
		return fmt.Sprintf("on %s and %d more", strings.Join(clusters[:most], ", "), len(clusters)-most)
	}
	return "on " + strings.Join(clusters, ", ")
}

func (v *viewing) withoutCondition(overrides []any, index int) *resolve.Workflow {
	override := maps.Clone(asObject(overrides[index]))
	override["when"] = map[string]any{}
	overrides = slices.Clone(overrides)
	overrides[index] = override
	spec := maps.Clone(fieldpath.At[map[string]any](v.Object, "spec"))
	spec["overrides"] = overrides
	parsed, _ := resolve.Parse(v.withSpec(spec), v.Schema.Props) // it has parsed with the condition
	return parsed
}

func (v *viewing) withSpec(spec map[string]any) map[string]any {
	workflow := maps.Clone(v.Object)
	workflow["spec"] = spec
	return workflow
}

func (v *viewing) showOn(ctx context.Context, view custom.View, w *resolve.Workflow, facts fleet.Facts) error {
	if ctx.Err() != nil && view.Elsewhere != "" {
		return errors.New("there was no time for every kind of cluster that its overrides tell apart")
	}
	result, _ := w.Resolve(facts)
	return v.show(ctx, view, result)
}

// show completes a view with a resolved spec. Where the Workflow does not resolve, nothing runs.
func (v *viewing) show(ctx context.Context, view custom.View, result *resolve.Result) error {
	if result == nil {
		return nil
	}
	view.Object = v.withSpec(result.Spec)
	v.addRun(ctx, &view, result.Spec)
	for _, dependency := range fieldpath.At[[]any](result.Spec, "dependencies") {
		if asObject(dependency)["kind"] != trainer.KindRuntime {
			view.Images = append(view.Images, image.Names(image.Find(dependency, nil, ""))...)
		}
	}
	if !v.yield(view, nil) {
		return errEnough
	}
	return nil
}

func (v *viewing) addRun(ctx context.Context, view *custom.View, spec map[string]any) {
	if nvcre.TrainJobOf(spec) == nil {
		view.RunGap = finding.Gap{Cause: finding.Absent, Why: "its workload is no TrainJob"}
		return
	}
	job := predictFirstJob(ctx, v.runtimes, v.Request, spec, v.Nodes)
	view.WorkloadKind = trainer.JobKind.Kind
	view.Images = image.Names(image.Find(job.TrainJob.Object["spec"], nil, ""))
	engine.AddWorkload(view, job.workload)
	if job.SizedByNodes && (!v.HasNodes() || v.Nodes.MadeUp) {
		view.Nodes, view.GPUs = nil, nil
		view.RunGap = view.RunGap.Or(v.Nodes.Gap())
	}
}
