package workflow

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// subject is a Workflow, and what the checks have made of it so far.
type subject struct {
	manifest map[string]any

	// These are nil from where resolving has failed.
	parsed *resolve.Workflow
	nodes  *fit.Fleet
	result *resolve.Result

	// firstRuntime is the answer for the first runtime that the guards have read.
	firstRuntime *run.Runtime
	predicted    prediction
	preflight    preflight.Report
	// askedAhead has fit's first answers.
	askedAhead fit.Cluster
}

func hasNodes(s *subject) bool            { return s.nodes != nil && len(s.nodes.Nodes) > 0 }
func isResolved(s *subject) bool          { return s.result != nil }
func mayResolveOtherwise(s *subject) bool { return s.result == nil || hasOverrides(s.manifest) }

// resolveForToday applies any overrides that are left, for the nodes of today.
func resolveForToday(cluster Resolver) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		ctx, end := telemetry.StartSpan(ctx, "resolve")
		defer end()
		schema, err := cluster.WorkflowSchema(ctx)
		if err != nil {
			return err
		}
		var found []finding.Finding
		s.parsed, found = resolve.Parse(s.manifest, schema.Props)
		review.Add(found...)
		if s.parsed == nil {
			return nil
		}

		fresh := review.Old != nil // on a create, the mutator has just asked afresh
		s.nodes, err = findNodes(ctx, cluster, s.parsed, fresh)
		if err != nil {
			return err
		}
		review.Add(slices.Concat(s.nodes.Findings, fabricDoubt(s.parsed, s.nodes))...)

		facts := s.nodes.Facts
		if !hasNodes(s) {
			facts = fleet.Facts{TopologyMode: facts.TopologyMode} // what the controller matches first, on any cluster
		}
		s.result, found = s.parsed.Resolve(facts)
		review.Add(found...)
		if s.result != nil {
			origins := sync.OnceValue(s.origins) // most Workflows have no finding to word
			review.Resolved = s.resolvedObject()
			review.Attribute = func(f finding.Finding) finding.Finding { return origins().Attribute(f) }
		}
		return nil
	}
}

func (s *subject) resolvedObject() map[string]any {
	spec := maps.Clone(s.result.Spec)
	spec["overrides"] = fieldpath.At[any](s.manifest, "spec", "overrides") // for the findings about them
	return map[string]any{"metadata": s.manifest["metadata"], "spec": spec}
}

// origins has those of the record too, since only that knows overrides which are gone. It words findings, and decides none.
func (s *subject) origins() resolve.Origins {
	record, _ := reapply.Read(s.manifest)
	if record == nil || len(record.Origins) == 0 || !record.Describes(s.manifest) {
		return s.result.Origins
	}
	return slices.Concat(record.Origins, s.result.Origins)
}

func checkControllerDifferences(s *subject) []finding.Finding {
	if !hasNodes(s) {
		return nil
	}
	return s.parsed.ControllerDifferences(s.nodes.Facts)
}

func checkResolvedSpec(s *subject) []finding.Finding { return s.result.Check() }

func checkResolvedImages(ctx context.Context, review *engine.Review, s *subject) error {
	review.Add(review.CheckImages(ctx, image.InWorkflow(s.result.Spec, specPath))...)
	return nil
}
