package engine

import (
	"context"
	"reflect"
	"slices"

	"github.com/gantry-admission/gantry/internal/fieldpath"
	"github.com/gantry-admission/gantry/internal/preflight"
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

	dryRuns    []preflight.Row
	notChecked []string
}

func (j *judgement) add(found ...finding.Finding) { j.findings = append(j.findings, found...) }

// judge judges an object as a create (old is nil), a delete (current is nil) or an update.
type judge func(ctx context.Context, current, old object) (judgement, error)

// decide applies the policy. On an update, what the old object already had only
// warns, so that a fault from before can never block the edit that mends another.
func (r *review) decide(ctx context.Context, judge judge) (Verdict, error) {
	now, err := judge(ctx, r.Object, r.Old)
	if err != nil {
		return Verdict{}, err
	}
	verdict := r.rule(now)
	if !verdict.Denied() || r.Old == nil || r.Object == nil {
		return verdict, nil
	}
	if before, err := judge(ctx, r.Old, r.Old); err == nil { // else the denial stands
		forgive(now.findings, now.subject, before.findings, before.subject)
		forgive(now.written, now.manifest, before.written, before.manifest)
	}
	return r.rule(now), nil
}

// forgive makes advisory the findings that an old object had with the same rule, path and value.
func forgive(found []finding.Finding, subject object, before []finding.Finding, oldSubject object) {
	type place struct {
		rule finding.Rule
		path string
	}
	had := map[place]bool{}
	for _, f := range before {
		if !f.Advisory && f.Rule != finding.RequestLimit { // past a limit nothing else was checked
			had[place{f.Rule, f.Path}] = true
		}
	}
	for i, f := range found {
		if !had[place{f.Rule, f.Path}] {
			continue
		}
		_, value := fieldpath.Follow(subject, f.Path)
		if _, old := fieldpath.Follow(oldSubject, f.Path); reflect.DeepEqual(value, old) {
			found[i].Advisory = true
		}
	}
}

// maxAttributed bounds a search of all origins for each finding. Those beyond it keep their resolved path.
const maxAttributed = 500

func (r *review) rule(j judgement) Verdict {
	found := finding.Sorted(j.findings)
	for i, f := range found[:min(len(found), maxAttributed)] {
		found[i] = j.origins.Attribute(f)
	}
	v := Verdict{DryRuns: j.dryRuns, NotChecked: j.notChecked}
	for _, f := range finding.Sorted(append(found, j.written...)) {
		if action := r.policy.Action(f, r.namespace, r.User); action != finding.Off {
			v.Rulings = append(v.Rulings, Ruling{f, action})
		}
	}
	return v
}
