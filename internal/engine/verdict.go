package engine

import (
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"

	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/run/preflight"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Ruling is a finding and what the policy makes of it: deny, warn or audit.
type Ruling struct {
	finding.Finding
	Action finding.Action `json:"action"`
}

// Verdict is the engine's answer.
type Verdict struct {
	// Rulings are sorted, and speak of the manifest as it was written.
	Rulings []Ruling
	DryRuns []preflight.Row
	// NotChecked names what was left out for want of a cluster.
	NotChecked []string
}

// With returns the findings that have an action.
func (v Verdict) With(action finding.Action) []finding.Finding {
	var found []finding.Finding
	for _, r := range v.Rulings {
		if r.Action == action {
			found = append(found, r.Finding)
		}
	}
	return found
}

// Denied reports whether the request must be refused.
func (v Verdict) Denied() bool {
	return slices.ContainsFunc(v.Rulings, func(r Ruling) bool { return r.Action == finding.Deny })
}

// judgement is what the rules found in one object, before the policy.
type judgement struct {
	findings []finding.Finding
	// subject is the object that their paths lead into. For a Workflow it is the resolved one.
	subject object
	origins resolve.Origins
	// written are further findings, whose paths lead into the manifest as it was written.
	written  []finding.Finding
	manifest object
	// unfinished stand for checks that did not end, and could have denied. They deny
	// in their place, or a requester could get past a rule by leaving it no time.
	unfinished []finding.Finding

	dryRuns    []preflight.Row
	notChecked []string
}

func (j *judgement) add(found ...finding.Finding) { j.findings = append(j.findings, found...) }

// judge judges an object as a create (old is nil), a delete (current is nil) or an update.
type judge func(ctx context.Context, current, old object) (judgement, error)

// decide applies the policy. On an update, what the old object already had only warns.
func (r *review) decide(ctx context.Context, judge judge) (Verdict, error) {
	now, err := judge(ctx, r.Object, r.Old)
	verdict := r.rule(now)
	switch {
	case callerHasGone(ctx):
		return Verdict{}, ctx.Err()
	case err != nil && r.Old == nil && verdict.Denied():
		return verdict, nil // the controller's creates fail open, and a guard has spoken already
	case err != nil:
		return Verdict{}, err
	case !verdict.Denied() || r.Old == nil || r.Object == nil:
		return verdict, nil
	}
	before, err := judge(ctx, r.Old, r.Old)
	if ctx.Err() != nil { // both are unverified for want of time, which is no old fault
		before.findings = slices.DeleteFunc(before.findings, func(f finding.Finding) bool { return f.Rule == finding.PreflightUnverified })
	}
	if err == nil { // else the denial stands
		forgive(now.findings, now.subject, before.findings, before.subject)
		forgive(now.written, now.manifest, before.written, before.manifest)
	}
	return r.rule(now), nil
}

// callerHasGone is false where only the time for calls is up, since an answer is still due.
func callerHasGone(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }

// maxAttributed bounds a search of all origins for each finding. Those beyond it keep their resolved path.
const maxAttributed = 500

func (r *review) rule(j judgement) Verdict {
	resolved := sets.New(j.findings...)
	written := slices.DeleteFunc(slices.Clone(j.written), resolved.Has)
	found := finding.Sorted(j.findings)
	for i, f := range found[:min(len(found), maxAttributed)] {
		found[i] = j.origins.Attribute(f)
	}
	v := Verdict{DryRuns: j.dryRuns, NotChecked: j.notChecked}
	for _, f := range finding.Sorted(slices.Concat(found, written, j.unfinished)) {
		action := r.policy.Action(f, r.namespace, r.User)
		if slices.Contains(j.unfinished, f) {
			action = finding.Deny
		}
		if action != finding.Off {
			v.Rulings = append(v.Rulings, Ruling{f, action})
		}
	}
	return v
}

// deniesAny reports whether a finding of one of the rules would deny this request.
func (r *review) deniesAny(rules []finding.Rule) bool {
	return slices.ContainsFunc(rules, func(rule finding.Rule) bool {
		return r.policy.Action(finding.Finding{Rule: rule}, r.namespace, r.User) == finding.Deny
	})
}
