package engine

import (
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// This is the last stage: the policy turns each finding into an action.

// verdict applies the policy to all that has been found.
func (r *review) verdict(faults []fault) Verdict {
	verdict := Verdict{DryRuns: r.admitted.Rows, Children: r.admitted.Children}
	var unchecked []string
	for _, f := range faults {
		switch affects := r.engine.OpenValues.Affect; {
		case f.Gap.IsSkipped():
			verdict.NotChecked = append(verdict.NotChecked, f.Gap.What)
			if f.Gap.Cause == finding.NotAsked {
				unchecked = append(unchecked, f.Gap.What)
			}
		case r.action(f) == finding.Off:
		case affects != nil && affects(f.Finding):
			verdict.NotChecked = append(verdict.NotChecked, r.engine.OpenValues.What)
		default:
			verdict.Rulings = append(verdict.Rulings, r.ruleOn(f))
		}
	}
	if r.engine.WarnsOfUnchecked && len(unchecked) > 0 && !verdict.Denied() && r.isOn(finding.PreflightUnverified) {
		verdict.Rulings = append(verdict.Rulings, r.ruleOn(fault{Finding: summaryOf(unchecked)}))
	}
	verdict.Rulings = published(verdict.Rulings, r.Object)
	return verdict
}

// summaryOf keeps silence from standing for the checks that were not made.
func summaryOf(unchecked []string) finding.Finding {
	slices.Sort(unchecked)
	f := finding.New(finding.PreflightUnverified, specPath, "could not check %s; `gantry status` says what Gantry lacks", strings.Join(slices.Compact(unchecked), "; "))
	return f.AsUnknown()
}

func (r *review) ruleOn(f fault) Ruling {
	c := r.caseOf(f)
	ruling := Ruling{Finding: f.Finding, Action: r.action(f), Advisory: c.OnlyWarns}
	isPolicysAction := !f.isRefusedByAPIServer && !r.deniesInPlace(f.Gap)
	if current := r.exceptions.currentFor(f.Rule); current != nil && isPolicysAction && ruling.Action == finding.Audit {
		ruling.Exception = current.Reason
	} else if lapsed := r.exceptions.lapsedFor(f.Rule); lapsed != nil && isPolicysAction {
		ruling.Finding = ruling.WithNote("its exception expired %s", lapsed.Expires)
	}
	if f.Gap.Cause == finding.Unanswered && r.deniesInPlace(f.Gap) {
		ruling.Fix = "try again with a longer request timeout, or none"
	}
	if ruling.Action == finding.Warn {
		ruling.Spared = r.policy.Spares(c)
		if r.judgesChild(f.Rule) && r.policy.DeniesController(c) {
			ruling.Finding = ruling.WithNote("you are exempt, but the controller is not: its %s will be refused, and the run never starts. "+
				"Fix this, or give the object an exception in the policy", r.kind.Child.Kind)
		}
	}
	if described := r.policy.Rule(f.Rule); described.NamesOtherNamespaces {
		ruling.Discreet = described.Finds
	}
	return ruling
}

// action is what a fault does to the request.
func (r *review) action(f fault) finding.Action {
	if f.isRefusedByAPIServer || r.deniesInPlace(f.Gap) {
		return finding.Deny
	}
	action := r.policyAction(f)
	if action != finding.Off && !r.policy.Rule(f.Rule).Limit && r.exceptions.currentFor(f.Rule) != nil {
		return finding.Audit
	}
	return action
}

// policyAction is the action before any exception.
func (r *review) policyAction(f fault) finding.Action {
	if r.images.IsVacuous(f.Rule) {
		return finding.Off
	}
	return r.policy.Action(r.caseOf(f))
}

func (r *review) caseOf(f fault) policy.Case {
	return policy.Case{Rule: f.Rule, Namespace: r.namespaceLabels, User: r.User, OnlyWarns: !f.MayDeny() || f.isOld, IsUnmendable: f.isUnmendable}
}

func (r *review) denies(f fault) bool { return !f.Gap.IsSkipped() && r.action(f) == finding.Deny }

// deniesInPlace reports a gap that denies for the rules it stands for. Otherwise a requester could get past a rule by leaving it no time.
func (r *review) deniesInPlace(gap finding.Gap) bool {
	isRequesters := gap.Cause == finding.Unfinished || gap.Cause == finding.Unanswered && r.isCutShort
	return isRequesters && r.wouldDeny(gap.StandsFor.Rules()...)
}

// wouldDeny reports whether a certain finding of one of the rules would deny this request.
func (r *review) wouldDeny(rules ...finding.Rule) bool {
	return slices.ContainsFunc(rules, func(id finding.Rule) bool { return r.denies(fault{Finding: finding.Finding{Rule: id}}) })
}

// isOn reports whether the findings of a rule count for anything here.
func (r *review) isOn(id finding.Rule) bool {
	return r.policy.Configured(id, r.namespaceLabels) != finding.Off
}
