package workflow

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/workflow/possible"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// A policy's own rules are guards. They see a Workflow as it resolves for the nodes of
// today, and while it has overrides also on each kind of cluster that those tell apart.

// Viewer is what the views of a Workflow ask of a cluster.
type Viewer interface {
	Resolver
	run.Reader
}

// Views returns those of Workflows on a cluster.
func Views(cluster Viewer) engine.Views {
	return func(ctx context.Context, req engine.Request) iter.Seq2[custom.View, error] {
		return func(yield func(custom.View, error) bool) {
			v := &viewing{Request: req, cluster: cluster, yield: yield}
			if err := v.all(ctx); err != nil && !errors.Is(err, errEnough) {
				yield(custom.View{}, err)
			}
		}
	}
}

var errEnough = errors.New("no further view is wanted")

type viewing struct {
	engine.Request
	cluster Viewer
	yield   func(custom.View, error) bool

	schema *crd.Schema
	parsed *resolve.Workflow
	nodes  *fit.Fleet
	// runtime is the last one that was read. Most views share it.
	runtime *run.Runtime
}

func (v *viewing) all(ctx context.Context) (err error) {
	v.schema, err = v.cluster.WorkflowSchema(ctx)
	if err != nil {
		return err
	}
	v.parsed, _ = resolve.Parse(v.Object, v.schema.Props)
	if v.parsed == nil {
		return errors.New("the Workflow cannot be resolved")
	}
	v.nodes, err = v.cluster.Fleet(ctx, v.parsed.Target(), v.parsed.TopologyKey(), false)
	if err != nil {
		return err
	}
	if v.hasNodes() || !v.parsed.HasOverrides() {
		var today custom.View
		v.nodes.AddTo(&today)
		err = v.show(ctx, today, v.parsed, v.nodes.Facts)
	}
	if err != nil || !v.parsed.HasOverrides() {
		return err
	}
	return v.elsewhere(ctx)
}

func (v *viewing) hasNodes() bool { return len(v.nodes.Nodes) > 0 }

func (v *viewing) elsewhere(ctx context.Context) error {
	overrides := fieldpath.At[[]any](v.Object, "spec", "overrides")
	clusters, err := possible.ClustersOf(ctx, v.parsed, overrides, "")
	if err != nil {
		return err
	}
	other := custom.View{DeniesOnly: v.hasNodes()}
	if !v.hasNodes() {
		v.nodes.AddTo(&other)
	}
	for _, class := range clusters.Classes {
		view := other
		view.Elsewhere = describe(clusters.Describe(class))
		if !v.hasNodes() {
			view.Facts = class.Members // with nodes, a rule about the hardware is about those
		}
		if err := v.show(ctx, view, v.parsed, class.Members[0]); err != nil {
			return err
		}
	}
	// A condition that matches on none of those may still match somewhere.
	for _, index := range clusters.Unmatched {
		other.Elsewhere = fmt.Sprintf("if %s applies", overridesPath.Index(index))
		if err := v.show(ctx, other, v.withoutCondition(overrides, index), clusters.Classes[0].Members[0]); err != nil {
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
	parsed, _ := resolve.Parse(v.withSpec(spec), v.schema.Props) // it has parsed with the condition
	return parsed
}

func (v *viewing) withSpec(spec map[string]any) map[string]any {
	workflow := maps.Clone(v.Object)
	workflow["spec"] = spec
	return workflow
}

// show completes a view with what the Workflow is for some facts. Where it does not resolve, nothing runs.
func (v *viewing) show(ctx context.Context, view custom.View, w *resolve.Workflow, facts fleet.Facts) error {
	if ctx.Err() != nil && view.Elsewhere != "" {
		return errors.New("there was no time for every kind of cluster that its overrides tell apart")
	}
	result, _ := w.Resolve(facts)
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
		view.RunGap = custom.Gap{Cause: custom.NotYet, Why: "its workload is no TrainJob"}
		return
	}
	p := newPrediction(ctx, rememberingReader{Reader: v.cluster, known: v.runtime}, v.Request, spec, v.nodes)
	if p.Run.Runtime.LookedUp {
		v.runtime = &p.Run.Runtime
	}
	view.WorkloadKind = trainer.JobKind.Kind
	p.Run.AddTo(view)
	if p.SizedByNodes && (!v.hasNodes() || v.nodes.MadeUp) {
		view.Nodes, view.GPUs = nil, nil
		view.RunGap = view.RunGap.Or(v.nodes.Gap())
	}
}
