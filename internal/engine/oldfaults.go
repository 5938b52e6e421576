package engine

import (
	"context"
	"regexp"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// On an update a fault that the stored object has only warns, so that it cannot
// block the edit that mends another. It is the same fault while the thing that
// has it is unchanged, wherever in its list that has moved. The thing is the
// innermost list item around the field (an RBAC rule, a container, a dependency),
// or the field's own value where there is none. For a rule of the policy's own, it is
// the values that the expression reads.

// forgivingOldFaults takes the old object through the stage too, if an update would be denied.
// A denial outranks the error of another check, since some webhooks fail open.
func forgivingOldFaults(validate Stage) Stage {
	return func(ctx context.Context, review *Review) error {
		err := validate(ctx, review)
		if callerHasGone(ctx) {
			return ctx.Err()
		}
		if review.isUpdate() && review.Verdict().Denied() {
			review.forgiveOldFaults(ctx, validate)
		}
		if err != nil && review.Verdict().Denied() {
			return nil
		}
		return err
	}
}

func (r *Review) forgiveOldFaults(ctx context.Context, validate Stage) {
	before := r.Fresh()
	before.Object, before.recalls = r.Old, true
	if r.kind.OwnPart != nil {
		if own := r.kind.OwnPart(r.Request); own != nil {
			before.kind, validate = *own, withDenyingRules(own.Validate)
		}
	}
	// Only what was found in the old object is forgiven, so an error here can only leave a denial standing.
	_ = validate(ctx, before)
	if ctx.Err() != nil { // both are unverified for want of time, which is no old fault
		before.Findings = slices.DeleteFunc(before.Findings, func(f finding.Finding) bool { return f.Rule == finding.PreflightUnverified })
	}
	r.forgive(r.Findings, r.faultsIn(r.subject()), before.Findings, before.faultsIn(before.subject()))
	r.forgive(r.Written, r.faultsIn(r.Object), before.Written, before.faultsIn(before.Object))
}

// subject is the object that the paths of Findings lead into.
func (r *Review) subject() map[string]any {
	if r.Resolved != nil {
		return r.Resolved
	}
	return r.Object
}

type fault struct {
	rule finding.Rule
	// path has no list indexes.
	path  string
	thing string
}

var listIndex = regexp.MustCompile(`\[[0-9]+\]`)

// faults finds the things of one object, each once.
type faults struct {
	subject map[string]any
	grounds map[finding.Finding]string
	digests map[string]string
}

func (r *Review) faultsIn(subject map[string]any) faults {
	return faults{subject: subject, grounds: r.grounds, digests: map[string]string{}}
}

func (s faults) of(f finding.Finding) fault {
	if grounds, hasOwn := s.grounds[f]; hasOwn {
		return fault{rule: f.Rule, thing: grounds}
	}
	place, thing := fieldpath.Item(s.subject, f.Path)
	if s.digests[place] == "" {
		s.digests[place] = untyped.Digest(thing)
	}
	return fault{rule: f.Rule, path: listIndex.ReplaceAllLiteralString(f.Path, "[]"), thing: s.digests[place]}
}

// forgive makes advisory each finding that the old object had too. One old fault excuses one finding.
func (r *Review) forgive(found []finding.Finding, current faults, before []finding.Finding, old faults) {
	counts := map[finding.Rule]int{}
	for _, f := range found {
		counts[f.Rule]++
	}
	forgivable := func(f finding.Finding) bool {
		// Past a limit nothing else was checked, and past its cap a rule may be hiding a new fault.
		return !f.Advisory && !r.Policy.Rule(f.Rule).Limit && counts[f.Rule] > 0 && counts[f.Rule] < finding.MaxPerRule
	}

	had := map[fault]int{}
	for _, f := range before {
		if forgivable(f) {
			had[old.of(f)]++
		}
	}
	for i, f := range found {
		if !forgivable(f) {
			continue
		}
		if same := current.of(f); had[same] > 0 {
			had[same]--
			found[i].Advisory = true
		}
	}
}
