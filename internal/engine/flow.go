package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The flow is: expand, guards, queue, admit, place, policy. Each stage takes values and returns findings.

// validate takes a request the whole way.
func (r *review) validate(ctx context.Context) (Verdict, error) {
	if tooLarge := CheckSize(r.Request); tooLarge != nil {
		if r.isOfMetadata && len(r.denyingRules()) == 0 {
			return Verdict{}, nil // the limit would deny in the name of rules that never do
		}
		return r.verdict(asFaults(tooLarge)), nil
	}
	faults, err := r.findFaults(ctx)
	if callerHasGone(ctx) {
		return Verdict{}, ctx.Err()
	}
	r.isCutShort = r.Hurried && ctx.Err() != nil
	r.markUnmendable(ctx, faults)
	r.markOld(ctx, faults)
	// A denial outranks the error of another check, since some webhooks fail open.
	if err != nil && !slices.ContainsFunc(faults, r.denies) {
		return Verdict{}, err
	}
	// The rules that cannot deny come last, so that the time they take changes no verdict.
	if !isPastLimit(faults) {
		faults = append(faults, r.checkRules(ctx, r.advisoryRules())...)
	}
	verdict := r.verdict(faults)
	if r.AsksForPlan() {
		verdict.Plan = r.conclude(ctx, verdict)
	}
	return verdict, nil
}

// findFaults makes every check that could deny. The policy's own rules come first, while there is time for their calls.
func (r *review) findFaults(ctx context.Context) ([]fault, error) {
	faults := r.checkRules(ctx, r.denyingRules())
	if r.isOfMetadata {
		return faults, nil
	}
	expansion, expandErr := r.adapter.Expand(ctx, r.cluster, r.Request)
	found, judgeErr := r.judge(ctx, expansion)
	r.resolved = expansion.Resolved
	if !workload.IsPastLimit(found) {
		found = append(found, r.checkChild(ctx)...)
		found = append(found, r.checkDependents(ctx)...)
	}
	return append(faults, r.worthReporting(found)...), errors.Join(expandErr, judgeErr)
}

// judge returns all that is found of an expansion. A stage that cannot decide stops no other, so that the guards are always heard.
func (r *review) judge(ctx context.Context, e workload.Expansion) (found []finding.Finding, err error) {
	found = slices.Clone(e.Findings)
	goesOn := func() bool { return !workload.IsPastLimit(found) && !callerHasGone(ctx) }
	add := func(more []finding.Finding, stageErr error) {
		found, err = append(found, more...), errors.Join(err, stageErr)
	}
	if goesOn() {
		found = append(found, r.guardImages(ctx, e.Images)...)
		found = append(found, r.checkPulls(ctx, e.Pulls)...)
	}
	for _, part := range e.Parts {
		if goesOn() {
			add(r.judge(ctx, part))
		}
	}
	for _, w := range e.Workloads {
		if goesOn() {
			add(r.predict(ctx, w))
		}
	}
	if e.Then == nil {
		return found, err
	}
	next, thenErr := e.Then(ctx, found)
	found, nextErr := r.judge(ctx, next)
	return found, errors.Join(err, thenErr, nextErr)
}

// predict follows a workload in the order in which it would be stopped. Kueue comes first, since admission sees what that adds.
func (r *review) predict(ctx context.Context, w *workload.Workload) ([]finding.Finding, error) {
	if w.IsBound {
		return nil, nil
	}
	w.IsStored = w.IsStored && !r.HoldsNothing
	facts := cluster.Remembering(r.cluster)
	queues := sync.OnceValue(func() queue.State { return queue.Read(ctx, facts, w) })
	reads := cluster.NewCalls(r.cluster)
	reads.Go(func() { queues() })
	if len(w.PodSets) > 0 && !w.RunsElsewhere {
		reads.Go(func() { queue.ReadAhead(ctx, facts, w) })
		reads.Go(func() { place.ReadAhead(ctx, facts, w) })
	}
	admitted := admit.Check(ctx, r.cluster, w, func() workload.Turn { return queues().Turn })
	reads.Wait()
	if !w.IsTrial {
		r.admitted = admitted
	}
	if len(w.PodSets) == 0 || workload.IsPastLimit(admitted.Findings) || callerHasGone(ctx) {
		return workload.MergeGaps(admitted.Findings), nil
	}

	fitCtx, end := telemetry.StartSpan(ctx, "fit")
	sizing := sizing{cluster: facts, declared: r.policy.Capacity, workload: w, admitted: admitted, denies: r.deniesOnTheseNodes}
	fit, err := sizing.fit(fitCtx, w, queues())
	report := workload.Report{Findings: admitted.Findings}
	report.Add(sizing.oneCause(fitCtx, fit.Findings)...)
	if r.AsksForPlan() && !w.IsTrial && r.plan == nil {
		r.plan = sizing.plan(fitCtx, queues().Turn, fit)
	}
	end()

	if r.isOn(finding.ImagePull) && !w.IsTrial && !queues().Turn.RunsElsewhere && !workload.IsPastLimit(report.Findings) {
		report.Add(r.checkPulls(ctx, place.Pulls(w, fit.Fleet))...)
	}
	return workload.MergeGaps(report.Findings), err
}

// callerHasGone is false where only the time for calls is up, since an answer is still due.
func callerHasGone(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }
