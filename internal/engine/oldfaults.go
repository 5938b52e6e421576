package engine

import (
	"context"
	"regexp"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// On an update a fault that the stored object has only warns, so that it cannot
// block the edit that mends another. It is the same fault while the thing that
// has it is unchanged, wherever in its list that has moved. The thing is the
// innermost list item around the field (an RBAC rule, a container, a dependency),
// or the field's own value where there is none. For a rule of the policy's own, it is
// the values that the expression reads.

// markOld judges the stored object too, if an update would be denied. One old fault excuses one new one.
func (r *review) markOld(ctx context.Context, faults []fault) {
	if !r.IsUpdate() || r.AsksForPlan() || !slices.ContainsFunc(faults, r.denies) {
		return
	}
	if scaler, scales := r.adapter.(Scaler); scales && scaler.RunsNothingNew(ctx, r.cluster, r.Request) {
		for i, f := range faults {
			own := r.policy.CustomRule(f.Rule)
			faults[i].isOld = own == nil || !own.Reads(custom.VarObject, "metadata")
		}
	}
	before := *r
	before.Object, before.isOldObject = r.Old, true
	if suspender, suspends := r.adapter.(Suspender); suspends {
		before.cluster = suspender.OldCluster(r.cluster, r.Request)
	}
	// Only what is found in the old object is excused, so an error here can only leave a denial standing.
	oldFaults, _ := before.findFaults(ctx)
	if ctx.Err() != nil { // both are unverified for want of time, which is no old fault
		oldFaults = slices.DeleteFunc(oldFaults, func(f fault) bool { return f.Gap.Cause != finding.NoGap })
	}

	isExcusable := r.excusableAmong(faults)
	had, identifyOld := map[identity]int{}, before.identifier()
	for _, f := range oldFaults {
		if isExcusable(f) {
			had[identifyOld(f)]++
		}
	}
	identify := r.identifier()
	for i, f := range faults {
		if isExcusable(f) && had[identify(f)] > 0 {
			had[identify(f)]--
			faults[i].isOld = true
		}
	}
}

// excusableAmong returns the test for a fault that could be an old one. Past a limit nothing
// else was checked, and past its cap a rule may be hiding a new fault.
func (r *review) excusableAmong(faults []fault) func(fault) bool {
	type source struct {
		rule       finding.Rule
		isResolved bool
	}
	sourceOf := func(f fault) source { return source{rule: f.Rule, isResolved: f.ResolvedPath != ""} }
	counts := map[source]int{}
	for _, f := range faults {
		counts[sourceOf(f)]++
	}
	return func(f fault) bool {
		count := counts[sourceOf(f)]
		isOfCheck := f.Gap.IsSkipped() || r.deniesInPlace(f.Gap)
		return f.MayDeny() && !isOfCheck && !r.policy.Rule(f.Rule).Limit && 0 < count && count < finding.MaxPerRule
	}
}

// identity is the same for the same fault of two versions of an object.
type identity struct {
	rule       finding.Rule
	isResolved bool
	// path has no list indexes.
	path string
	// thing is a digest of the thing that has the fault.
	thing string
}

var listIndex = regexp.MustCompile(`\[[0-9]+\]`)

// identifier returns the function that identifies the faults of this review. It digests each thing once.
func (r *review) identifier() func(fault) identity {
	type place struct {
		isResolved bool
		path       string
	}
	digests := map[place]string{}
	return func(f fault) identity {
		if f.grounds != "" {
			return identity{rule: f.Rule, thing: f.grounds}
		}
		object, isResolved := r.Object, f.ResolvedPath != ""
		if isResolved {
			object = r.resolved
		}
		path := resolvedPath(f.Finding)
		thingPath, thing := fieldpath.Item(object, path)
		at := place{isResolved: isResolved, path: thingPath}
		if digests[at] == "" {
			digests[at] = untyped.Digest(thing)
		}
		return identity{rule: f.Rule, isResolved: isResolved, path: listIndex.ReplaceAllLiteralString(path, "[]"), thing: digests[at]}
	}
}
