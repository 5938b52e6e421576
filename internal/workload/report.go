package workload

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Report collects the findings of a stage. One cause often stops several objects, and is reported once.
type Report struct{ Findings []finding.Finding }

// Add leaves out a finding whose rule has spoken of the same field in an earlier call.
func (r *Report) Add(found ...finding.Finding) {
	earlier := r.Findings
	for _, f := range found {
		isRepeat := func(e finding.Finding) bool {
			return e.Rule == f.Rule && e.Path == f.Path && e.Certainty == f.Certainty && e.Latent == f.Latent
		}
		if f.Gap.Cause != finding.NoGap || !slices.ContainsFunc(earlier, isRepeat) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// Unanswered returns the gap that a call leaves, or nothing if the call was answered.
func Unanswered(what string, path *field.Path, err error) []finding.Finding {
	switch answer.Classify(err) {
	case answer.Unverified:
		return []finding.Finding{finding.CouldNotCheck(path, answer.Trouble(err), what)}
	case answer.NotChecked:
		return append(Misspelt(path, err), Unchecked(what, err))
	}
	return nil
}

// Misspelt warns of a name that is nearly that of an object in the files. A cluster may have one of that name all the same.
func Misspelt(path *field.Path, err error) []finding.Finding {
	absent, isOfFiles := errors.AsType[*answer.NotInFiles](err)
	if !isOfFiles {
		return nil
	}
	meant := absent.Meant()
	if meant == "" {
		return nil
	}
	f := finding.New(finding.PreflightReference, path, "the input has no %s %s; did you mean %s?", absent.Kind, finding.Quote(absent.Name), finding.Quote(meant))
	return []finding.Finding{f.AsUnknown()}
}

// Unchecked returns the gap for what the cluster has declined to look at.
func Unchecked(what string, why error) finding.Finding {
	if errors.Is(why, answer.ErrWithheld) {
		return finding.NotAllowed(what)
	}
	return finding.NotChecked(what)
}

// InPlaceOf returns the findings of a stage, with its gaps standing for the rules that an answer could have broken.
func InPlaceOf(found []finding.Finding, rules ...finding.Rule) []finding.Finding {
	for i, f := range found {
		found[i] = f.InPlaceOf(rules...)
	}
	return found
}

// MergeGaps returns the findings with one for each reason why something got no answer.
func MergeGaps(found []finding.Finding) (merged []finding.Finding) {
	hasReason := func(f finding.Finding) bool { return f.Gap.Why != "" }
	if !slices.ContainsFunc(found, hasReason) {
		return slices.Clip(found)
	}
	byReason := map[string][]finding.Finding{}
	for _, f := range found {
		if !hasReason(f) {
			merged = append(merged, f)
		} else {
			byReason[f.Gap.Why] = append(byReason[f.Gap.Why], f)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(byReason)) {
		var what []string
		var rules []finding.Rule
		for _, f := range byReason[why] {
			what = append(what, f.Gap.What)
			rules = append(rules, f.Gap.StandsFor.Rules()...)
		}
		firstPath := field.NewPath(byReason[why][0].Path)
		merged = append(merged, finding.CouldNotCheck(firstPath, why, slices.Compact(what)...).InPlaceOf(rules...))
	}
	return merged
}

// StopsObject reports a finding for which the API server or a controller refuses the object that has it.
func StopsObject(f finding.Finding) bool {
	remarks := []finding.Rule{finding.PreflightUnknownField, finding.PreflightCollision, finding.PreflightRuntimePending}
	return f.Certainty == finding.Never && !slices.Contains(remarks, f.Rule)
}

// HasFault reports whether a finding at or below a path stops its object.
func HasFault(found []finding.Finding, path *field.Path) bool {
	return slices.ContainsFunc(found, func(f finding.Finding) bool { return StopsObject(f) && fieldpath.Within(f.Path, path.String()) })
}

// IsUnreadable reports a call that a cluster could have answered, and did not. Files are taken to hold all that there is.
func IsUnreadable(err error) bool { return answer.Classify(err) == answer.Unverified }

// UnknownIf returns some findings, with those that are certain made unknown if there is a doubt.
func UnknownIf(found []finding.Finding, isInDoubt bool) []finding.Finding {
	for i, f := range found {
		found[i] = f.UnknownIf(isInDoubt && f.Certainty == finding.Never)
	}
	return found
}
