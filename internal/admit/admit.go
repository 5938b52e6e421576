// Package admit asks whether the objects of a workload will be created, down to its pods.
// It sends dry-runs, which store nothing. Where the API server returns no pod, it does what
// the built-in admission plugins would. The manual calls this stage pre-flight.
package admit

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Result is what admission makes of a workload.
type Result struct {
	Findings []finding.Finding
	// PodSets has one for each of the workload's, unless those run elsewhere.
	PodSets []workload.AdmittedPodSet
	// Rows has the outcome for each dependency and each parent, in that order.
	Rows []Row
	// Existing names the dependencies that are there already.
	Existing sets.Set[string]
	// Children are the objects of the workload's steps, as admission returned them or else as they are predicted.
	Children []*unstructured.Unstructured
}

// checker is one call of [Check].
type checker struct {
	*workload.Workload
	workload.Report
	ctx context.Context
	api cluster.API
	// turn waits until it is known what the queue adds to the pods.
	turn func() workload.Turn
}

// Check makes all its calls together, and then reads their answers. It returns by the context's deadline.
// It asks for the workload's turn only when it comes to the pods, which admission sees with what their queue adds.
func Check(ctx context.Context, api cluster.API, w *workload.Workload, turn func() workload.Turn) Result {
	ctx, end := telemetry.StartSpan(ctx, "preflight")
	defer end()
	c := &checker{Workload: w, ctx: ctx, api: api, turn: turn}
	knowsPods := w.Gap.Cause == finding.NoGap && !w.RunsElsewhere

	calls := cluster.NewCalls(api)
	var children []*creation
	calls.Go(func() { children = c.createAll(w.Children, nil, knowsPods) })
	dryRuns := c.startDryRuns(calls, slices.Concat(w.Dependencies, w.Parents))
	lookups := c.startLookups(calls, c.references(knowsPods))
	calls.Wait()

	result := Result{Children: objectsOf(children), Existing: sets.New[string]()}
	for _, d := range dryRuns {
		if answer.Classify(d.err) == answer.NameTaken {
			result.Existing.Insert(d.Name)
		}
		result.Rows = append(result.Rows, c.readDryRun(d))
	}
	if !turn().RunsElsewhere {
		result.PodSets = c.admittedPodSets(children)
		hasFaultySource := slices.ContainsFunc(w.ChildSources, func(source *field.Path) bool { return workload.HasFault(c.Findings, source) })
		if knowsPods && !hasFaultySource {
			c.Add(workload.UnknownIf(c.readCreations(children), turn().MayRunElsewhere)...)
		}
	}
	if w.RunsElsewhere || !turn().RunsElsewhere {
		c.readLookups(lookups)
	}
	c.checkWaste()
	result.Findings = workload.InPlaceOf(c.Findings, askedRules...)
	return result.withoutSecretsOf(w.Sources)
}

// withoutSecretsOf covers a runtime of the cluster too, which the requester may have no right to read.
func (r Result) withoutSecretsOf(sources []map[string]any) Result {
	secrets := sync.OnceValue(func() untyped.Secrets { return untyped.SecretsIn(sources...) })
	hide := func(text string) string { return secrets().Hide(text) }
	for i, f := range r.Findings {
		r.Findings[i] = f.Redacted(hide)
	}
	for i, row := range r.Rows {
		if row.Error != "" || row.Warning != "" {
			r.Rows[i].Error = hide(row.Error)
			r.Rows[i].Warning = hide(row.Warning)
		}
	}
	return r
}
