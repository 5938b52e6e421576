// Package workflow is the adapter of Workflows. It judges one as its controller will find it: any
// overrides are resolved for the nodes of today, and no record or annotation is believed.
package workflow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

var (
	specPath          = field.NewPath("spec")
	namePath          = field.NewPath("metadata", "name")
	overridesPath     = specPath.Child("overrides")
	jobSpecPath       = specPath.Child("jobTemplate", "spec")
	orchestrationPath = specPath.Child("orchestration")
	targetPath        = orchestrationPath.Child("target")
)

// Rules are all that can be found of a Workflow.
var Rules = slices.Concat(workflow.Rules, image.Rules, engine.PredictionRules)

// SchemaRules has the rules for what the Workflow CRD refuses.
var SchemaRules = workflow.SchemaRules

// Adapter is that of Workflows. The zero value is the one for a stored Workflow. Its fields are for one that is made of something else.
type Adapter struct {
	workflow.Mutator
	// SpecOnly leaves out all that the controller would create. The guards are still heard.
	SpecOnly bool
	// MeasurementsPath, if set, is where the user would add a measurement, in the place of the job template.
	MeasurementsPath *field.Path

	// rendered, if set, is how a command has resolved the Workflow.
	rendered *workflow.Inlined
	// schemaErrs are what the CRD refuses in that Workflow.
	schemaErrs field.ErrorList
}

// resolved is a Workflow whose overrides have been applied.
type resolved struct {
	workload.Request
	workflow.Resolution
}

// Expand returns the guards on all that the Workflow could become, and what the controller makes of it today.
func (a Adapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	if req.Object == nil {
		return workload.Expansion{}, nil
	}
	resolveCtx, end := telemetry.StartSpan(ctx, "resolve")
	// On a create the mutator has just read the nodes afresh.
	resolution, err := workflow.Resolve(resolveCtx, on, req.Object, workflow.Options{Fresh: req.Old != nil, AsController: true})
	end()
	r := resolved{Request: req, Resolution: resolution}
	today := workload.Found(slices.Concat(r.ParseFindings, r.NodeFindings(), r.ResolveFindings, a.checkStaleRender(r))...)
	if r.Result != nil {
		today.Findings = append(today.Findings, a.checkSpec(r)...)
		today.Images = image.InWorkflow(r.Result.Spec, specPath)
	}

	var guards workload.Expansion
	runtimes := &runtimeMemo{Reader: on}
	if !workload.IsPastLimit(today.Findings) {
		guards = expandGuards(ctx, runtimes, r)
	}
	if r.Result == nil {
		return workload.Expansion{Parts: []workload.Expansion{today, guards}}, err
	}
	if !a.SpecOnly && !workload.IsPastLimit(today.Findings) {
		today.Parts = append(today.Parts, expandFirstJob(ctx, runtimes, r))
	}
	today = today.Translated(func(found []finding.Finding) []finding.Finding { return a.inManifestTerms(r, found) })
	return workload.Expansion{Parts: []workload.Expansion{guards, today}, Resolved: r.object()}, nil
}

// checkSpec makes the checks that need nothing but the resolved spec and the facts.
func (a Adapter) checkSpec(r resolved) []finding.Finding {
	found := slices.Concat(r.Result.Check(), checkName(r), checkThresholds(r.Result.Spec, cmp.Or(a.MeasurementsPath, jobSpecPath)))
	if r.HasNodes() {
		found = append(found, r.Parsed.ControllerDifferences(r.Nodes.Facts)...)
	}
	return found
}

// checkName reports one that cannot be the value of the Job's label.
func checkName(r resolved) []finding.Finding {
	name := fieldpath.At[string](r.Object, "metadata", "name")
	if len(name) <= validation.LabelValueMaxLength {
		return nil
	}
	return []finding.Finding{finding.New(finding.WorkflowResolved, namePath,
		"has %d characters, and the controller puts it in a label of each Job, which allows %d; shorten it", len(name), validation.LabelValueMaxLength)}
}

// inManifestTerms moves each finding to the override that causes it.
func (a Adapter) inManifestTerms(r resolved, found []finding.Finding) []finding.Finding {
	found = doubtGuesses(r, found)
	origins := sync.OnceValue(r.origins)
	if a.rendered != nil {
		found = append(found, workflow.SchemaRules.Findings(a.schemaErrs, found)...)
		origins = func() resolve.Origins { return a.rendered.Result.Origins }
	}
	return workflow.Attribute(found, origins)
}

// object returns the Workflow as it will run. It keeps the overrides, for the findings about them.
func (r resolved) object() map[string]any {
	spec := maps.Clone(r.Result.Spec)
	spec["overrides"] = fieldpath.At[any](r.Object, "spec", "overrides")
	return map[string]any{"metadata": r.Object["metadata"], "spec": spec}
}

// origins has those of the record too, since only that knows overrides which are gone. It words findings, and decides none.
func (r resolved) origins() resolve.Origins {
	record, _ := reapply.Read(r.Object)
	if record == nil || len(record.Origins) == 0 || !record.Describes(r.Object) {
		return r.Result.Origins
	}
	return slices.Concat(record.Origins, r.Result.Origins)
}

func asObject(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}
