package run

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Report is what a stage has found of a run, and what it could not tell.
type Report struct {
	Findings []finding.Finding
	// NotChecked says what the cluster declined to look at.
	NotChecked []string
	// Withheld is the same for what an install may be meant to leave alone, such as Secrets.
	Withheld []string

	// doubts lists what could not be checked, by reason.
	doubts map[string][]doubt
}

type doubt struct {
	what string
	path *field.Path
}

// Add leaves out a finding whose rule has spoken of the same field, since one cause often stops several objects.
func (r *Report) Add(found ...finding.Finding) {
	earlier := r.Findings
	for _, f := range found {
		if !slices.ContainsFunc(earlier, func(e finding.Finding) bool { return e.Rule == f.Rule && e.Path == f.Path && e.Advisory == f.Advisory }) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// NoteUnanswered notes a call that gave no answer, and does nothing for one that did.
func (r *Report) NoteUnanswered(what string, path *field.Path, err error) {
	switch answer.Classify(err) {
	case answer.Unverified:
		r.Doubt(what, path, answer.Trouble(err))
	case answer.NotChecked:
		r.NoteUnchecked(what, err)
	}
}

// NoteUnchecked notes what the cluster has declined to look at.
func (r *Report) NoteUnchecked(what string, why error) {
	if errors.Is(why, answer.ErrWithheld) {
		r.Withheld = append(r.Withheld, finding.Printable(what))
	} else {
		r.NotChecked = append(r.NotChecked, finding.Printable(what))
	}
}

// Doubt notes something that could not be checked.
func (r *Report) Doubt(what string, path *field.Path, reason string) {
	if r.doubts == nil {
		r.doubts = map[string][]doubt{}
	}
	r.doubts[reason] = append(r.doubts[reason], doubt{what: what, path: path})
}

// Join adds all of another report.
func (r *Report) Join(other Report) {
	r.Add(other.Findings...)
	r.NotChecked = append(r.NotChecked, other.NotChecked...)
	r.Withheld = append(r.Withheld, other.Withheld...)
	for reason, doubts := range other.doubts {
		for _, d := range doubts {
			r.Doubt(d.what, d.path, reason)
		}
	}
}

// All returns the findings, and one more for each reason why something could not be checked.
func (r *Report) All() []finding.Finding {
	found := slices.Clone(r.Findings)
	for reason, doubts := range r.doubts {
		names := make([]string, len(doubts))
		for i, d := range doubts {
			names[i] = d.what
		}
		found = append(found, finding.New(finding.PreflightUnverified, doubts[0].path, "could not check %s: %s", finding.List(slices.Compact(names)), reason))
	}
	return found
}

// HideSecrets takes some values out of all that the report says. It asks for them only if it says something.
func (r *Report) HideSecrets(secrets func() untyped.Secrets) {
	for i, f := range r.Findings {
		r.Findings[i].Message = secrets().Hide(f.Message)
	}
	written := r.doubts
	r.doubts = nil
	for reason, doubts := range written {
		for _, d := range doubts {
			r.Doubt(d.what, d.path, secrets().Hide(reason))
		}
	}
}

// Names returns those of some objects.
func Names(objects []map[string]any) (names []string) {
	for _, fields := range objects {
		names = append(names, fieldpath.At[string](fields, "metadata", "name"))
	}
	return names
}

// DecodeAll makes typed views of some objects, and leaves out those that cannot be read.
func DecodeAll[T any](objects []map[string]any) (typed []T) {
	for _, fields := range objects {
		var one T
		if Decode(fields, &one) == nil {
			typed = append(typed, one)
		}
	}
	return typed
}
