// Package workflow judges Workflows, and resolves them before they are stored.
//
// The mutator starts in mutate.go. The validator is the list of checks below, and
// judges a Workflow as its controller will find it: any overrides are resolved for
// the nodes of today, and no record or annotation is believed.
package workflow

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/run/preflight"
)

var (
	specPath      = field.NewPath("spec")
	overridesPath = specPath.Child("overrides")
	targetPath    = specPath.Child("orchestration", "target")
)

// Cluster is all that the mutator and the checks of a Workflow ask.
type Cluster interface {
	Resolver
	fit.Cluster
	preflight.API
}

type check = engine.Check[*subject]

// specChecks make no dry-run.
func specChecks(cluster Cluster) []check {
	return []check{
		{Run: resolveForToday(cluster), Reports: resolveRules},
		{When: hasNodes, Run: engine.Pure(checkStaleRender), Reports: staleRules},
		{When: isResolved, Run: engine.Pure(checkControllerDifferences)},
		{When: isResolved, Run: engine.Pure(checkResolvedSpec)},
		{When: isResolved, Run: engine.Pure(checkName)},
		{When: isResolved, Run: engine.Pure(checkThresholds), Reports: thresholdRules},
		{When: isResolved, Run: checkResolvedImages, Reports: image.Rules},
		{When: mayResolveOtherwise, Run: guardWritten},
		{Run: guardRuntimes(cluster)},
	}
}

// runChecks follow what the controller makes of the resolved spec.
func runChecks(cluster Cluster) []check {
	return []check{
		{When: isResolved, Run: predictRun(cluster)},
		{When: runsHere, Run: askAheadForFit(cluster)},
		{When: isResolved, Run: checkPreflight(cluster), Reports: preflight.Rules},
		{When: hasPods, Run: checkFit, Reports: fit.Rules},
		{When: runsHere, Run: checkPulls},
		{When: hasRealNodes, Run: checkNodeCount},
		{When: hasRealNodes, Run: engine.Pure(checkPartition)},
		{When: isResolved, Run: noteMadeUpNodes},
	}
}

// Kind returns how Workflows are resolved and judged on a cluster.
func Kind(cluster Cluster) engine.Kind {
	checks := slices.Concat(specChecks(cluster), runChecks(cluster))
	rules := slices.Concat(engine.RulesOf(checks), frozenRules)
	return engine.Kind{Family: "workflow", Rules: rules, Validate: validating(checks), Views: Views(cluster), Mutator: mutator{cluster: cluster}}
}

// ValidateSpec returns the part of a Workflow's validation that makes no dry-run. It has all the guards.
func ValidateSpec(cluster Cluster) engine.Stage { return validating(specChecks(cluster)) }

func validating(checks []check) engine.Stage {
	return func(ctx context.Context, review *engine.Review) error {
		if review.Object == nil {
			return nil
		}
		s := &subject{manifest: review.Object}
		err := engine.RunChecks(ctx, review, s, checks)
		softenGuesses(review, s)
		return err
	}
}

func annotationsOf(workflow map[string]any) map[string]string {
	return (&unstructured.Unstructured{Object: workflow}).GetAnnotations()
}
