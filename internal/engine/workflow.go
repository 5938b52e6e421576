package engine

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/predict"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

var (
	specPath      = field.NewPath("spec")
	overridesPath = specPath.Child("overrides")
	targetPath    = specPath.Child("orchestration", "target")
)

// judgeWorkflow judges a Workflow as the controller will find it: any overrides
// are resolved for the nodes of today, and no record or annotation is believed.
func (r *review) judgeWorkflow(ctx context.Context, current, old object) (judgement, error) {
	if current == nil {
		return judgement{}, nil
	}
	j, w, err := r.judgeSpec(ctx, current)
	if err != nil || w == nil || callerHasGone(ctx) {
		return j, err
	}
	r.preflight(ctx, &j, w, old == nil)
	if w.guessed {
		j.softenGuesses(w)
	}
	return j, nil
}

// resolved is a Workflow, its nodes and its result for them.
type resolved struct {
	*resolve.Result
	name  string
	nodes *fit.Fleet
	// guessed says that overrides remain and there are no nodes to match them against.
	guessed bool
}

// judgeSpec applies the rules that make no dry-run. resolved is nil if the Workflow does not resolve.
func (r *review) judgeSpec(ctx context.Context, workflow object) (judgement, *resolved, error) {
	j, w, err := r.resolveAndCheck(ctx, workflow)
	if slices.ContainsFunc(j.findings, func(f finding.Finding) bool { return f.Rule == finding.RequestLimit }) {
		return j, nil, err
	}
	spec := fieldpath.At[object](workflow, "spec")
	if w == nil || hasOverrides(workflow) {
		r.guardWritten(&j, spec)
	}
	r.guardRuntimes(ctx, &j, spec)
	return j, w, err
}

func (r *review) resolveAndCheck(ctx context.Context, workflow object) (judgement, *resolved, error) {
	j := judgement{subject: workflow, manifest: workflow}
	schema, err := r.cluster.WorkflowSchema(ctx)
	if err != nil {
		return j, nil, err
	}
	w, found := resolve.Parse(workflow, schema.Props)
	if j.add(found...); w == nil {
		return j, nil, nil
	}
	nodes, err := r.findNodes(ctx, w, r.Old != nil) // on a create, Mutate has just asked afresh
	if err != nil {
		return j, nil, err
	}
	facts := nodes.Facts
	if len(nodes.Nodes) == 0 {
		facts = fleet.Facts{TopologyMode: facts.TopologyMode} // what the controller matches first, on any cluster
	}
	j.add(slices.Concat(nodes.Findings, fabricDoubt(w, nodes), staleRender(workflow, nodes))...)

	result, found := w.Resolve(facts)
	if j.add(found...); result == nil {
		return j, nil, nil
	}
	if len(nodes.Nodes) > 0 {
		j.add(w.ControllerDifferences(facts)...)
	}
	j.add(result.Check()...)
	j.add(image.Check(image.InWorkflow(result.Spec, specPath), r.policy.Registries)...)
	j.setResolved(workflow, result)
	name := cmp.Or(fieldpath.At[string](workflow, "metadata", "name"), fieldpath.At[string](workflow, "metadata", "generateName")+"xxxxx")
	return j, &resolved{Result: result, name: name, nodes: nodes, guessed: len(nodes.Nodes) == 0 && w.HasOverrides()}, nil
}

func (j *judgement) setResolved(workflow object, result *resolve.Result) {
	spec := maps.Clone(result.Spec)
	spec["overrides"] = fieldpath.At[any](workflow, "spec", "overrides") // for the findings about them
	j.subject, j.origins = object{"metadata": workflow["metadata"], "spec": spec}, result.Origins
	// Once the overrides are gone only the record knows them. It words findings and decides none.
	if record, _ := reapply.Read(workflow); record != nil && len(record.Origins) > 0 && record.Describes(workflow) {
		j.origins = slices.Concat(record.Origins, result.Origins)
	}
}

func (r *review) preflight(ctx context.Context, j *judgement, w *resolved, creating bool) {
	report := preflight.Check(ctx, r.api(), preflight.Input{
		Workflow:    predict.Workflow{Namespace: r.Namespace, Name: w.name, Spec: w.Spec, Nodes: w.nodes.Selection},
		ExtraKinds:  r.policy.ExtraKinds,
		Creating:    creating,
		MadeUpNodes: w.nodes.MadeUp,
	})
	if r.Hurried && ctx.Err() != nil && r.deniesAny([]finding.Rule{finding.PreflightDryRun, finding.PreflightPod}) {
		report.Findings = j.takeUnverified(report.Findings)
	}
	// A fault that a pure rule has denied already often fails a dry-run too.
	known := r.denied(j.findings)
	j.add(slices.DeleteFunc(report.Findings, func(f finding.Finding) bool {
		return f.Rule != finding.PreflightScope && slices.ContainsFunc(known, func(k finding.Finding) bool {
			return k.Path == f.Path && (k.Rule == finding.WorkflowResolved || k.Rule == finding.ImageReference)
		})
	})...)
	numa := r.cluster.NUMA(ctx)
	j.add(w.nodes.Check(w.Spec, report.Pods, numa)...)
	j.dryRuns, j.notChecked = report.Rows, append(report.NotChecked, numa.NotChecked(report.Pods)...)
	if w.nodes.MadeUp {
		j.notChecked = append(j.notChecked, "fit on the target nodes")
	}
}

// takeUnverified makes unfinished what a short timeout left unchecked, and returns the other findings.
func (j *judgement) takeUnverified(found []finding.Finding) (others []finding.Finding) {
	for _, f := range found {
		if f.Rule == finding.PreflightUnverified {
			f.Message += "; try again with a longer request timeout, or none"
			j.unfinished = append(j.unfinished, f)
		} else {
			others = append(others, f)
		}
	}
	return others
}

// softenGuesses makes advisory what an override might yet mend. The scope and
// image rules, and a dependency that no override touches, hold on any nodes.
func (j *judgement) softenGuesses(w *resolved) {
	overrides := fieldpath.At[[]any](j.subject, "spec", "overrides")
	var settled []string
	for i, dependency := range fieldpath.At[[]any](w.Spec, "dependencies") {
		if !slices.ContainsFunc(overrides, func(override any) bool { return mentions(override, dependency) }) {
			settled = append(settled, specPath.Child("dependencies").Index(i).String())
		}
	}
	for i, f := range j.findings {
		switch f.Rule {
		case finding.PreflightDryRun:
			j.findings[i].Advisory = f.Advisory || !slices.ContainsFunc(settled, func(path string) bool { return fieldpath.Within(f.Path, path) })
		case finding.WorkflowResolved, finding.PreflightTrainJob, finding.PreflightPod, finding.PreflightRuntimeMissing:
			j.findings[i].Advisory = true
		}
	}
}

func mentions(override, dependency any) bool {
	identity := func(value any) []any {
		fields, _ := value.(object)
		return []any{fields["kind"], fieldpath.At[any](fields, "metadata", "name")}
	}
	fields, _ := override.(object)
	return slices.ContainsFunc(fieldpath.At[[]any](fields, "dependencies"), func(d any) bool { return reflect.DeepEqual(identity(d), identity(dependency)) })
}

// denied returns the findings that the policy denies.
func (r *review) denied(found []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return r.policy.Action(f, r.namespace, r.User) != finding.Deny })
}
