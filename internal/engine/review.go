package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Review is one request on its way through a stage.
type Review struct {
	Request
	Judgement
	Policy *policy.Policy

	kind            Kind
	namespaces      Namespaces
	namespaceLabels labels.Set
	openValues      sets.Set[string]
	customRules     []*custom.Rule
	exceptions      exceptions
	images          *image.Inquiry
	// recalls says that the object is the stored one, judged to find its old faults.
	recalls bool
}

// Judgement is what the checks have found, before the policy.
type Judgement struct {
	// Findings have paths that lead into Resolved, or else into the request's object.
	Findings []finding.Finding
	// Resolved is the object as it will run, where that differs from how it is written.
	Resolved map[string]any
	// Attribute, if set, words one of Findings in terms of the manifest.
	Attribute func(finding.Finding) finding.Finding
	// Written are further findings, whose paths always lead into the request's object.
	Written []finding.Finding
	// Unfinished stand for checks that did not end, and could have denied. They deny
	// in their place, or a requester could get past a rule by leaving it no time.
	Unfinished []finding.Finding
	// NotChecked names what was left out for want of a cluster, or of its answer.
	NotChecked []string
	// Withheld names what the cluster is set up to keep from Gantry, such as Secrets. That is no news to a requester.
	Withheld []string

	// grounds has what a finding rests on, where that is not the thing at its path.
	grounds map[finding.Finding]string
}

// Add adds to Findings.
func (j *Judgement) Add(found ...finding.Finding) { j.Findings = append(j.Findings, found...) }

// NoteUnchecked adds to NotChecked and Withheld.
func (j *Judgement) NoteUnchecked(notChecked, withheld []string) {
	j.NotChecked = append(j.NotChecked, notChecked...)
	j.Withheld = append(j.Withheld, withheld...)
}

// join adds what the policy's own rules have found in another review of the same object.
func (j *Judgement) join(own Judgement) {
	j.Written = append(j.Written, own.Written...)
	j.Unfinished = append(j.Unfinished, own.Unfinished...)
	j.NotChecked = append(j.NotChecked, own.NotChecked...)
	j.grounds = own.grounds
}

// Fresh returns a review of the same request that has found nothing yet.
func (r *Review) Fresh() *Review {
	fresh := *r
	fresh.Judgement = Judgement{}
	return &fresh
}

// Denials returns those of some findings that the policy denies.
func (r *Review) Denials(found []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return r.action(f) != finding.Deny })
}

// WithoutWarnings returns those that it denies, and those that an exception is for.
func (r *Review) WithoutWarnings(found []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return r.Policy.Action(f, r.namespaceLabels, r.User) != finding.Deny })
}

// WouldDeny reports whether a finding of one of the rules would deny this request.
func (r *Review) WouldDeny(rules ...finding.Rule) bool {
	return slices.ContainsFunc(rules, func(id finding.Rule) bool { return r.action(finding.Finding{Rule: id}) == finding.Deny })
}

func (r *Review) action(f finding.Finding) finding.Action { return r.rule(f).Action }

// rule applies the policy and its exceptions to a finding.
func (r *Review) rule(f finding.Finding) Ruling {
	ruling := Ruling{Finding: f, Action: r.Policy.Action(f, r.namespaceLabels, r.User)}
	if ruling.Action == finding.Off || r.Policy.Rule(f.Rule).Limit {
		return ruling
	}
	return r.exceptions.apply(ruling)
}

// IsOn reports whether the findings of a rule count for anything here.
func (r *Review) IsOn(id finding.Rule) bool {
	return r.Policy.Configured(id, r.namespaceLabels) != finding.Off
}

func (r *Review) pastLimit() bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return r.Policy.Rule(f.Rule).Limit })
}

// maxAttributed bounds the findings that are reworded, each by a search. Those beyond it keep their resolved path.
const maxAttributed = 500

// InManifest returns Findings and Written, in terms of the request's object.
func (j *Judgement) InManifest() []finding.Finding {
	written := slices.DeleteFunc(slices.Clone(j.Written), sets.New(j.Findings...).Has)
	found := finding.Sorted(j.Findings)
	if j.Attribute != nil {
		for i, f := range found[:min(len(found), maxAttributed)] {
			found[i] = j.Attribute(f)
		}
	}
	return append(found, written...)
}

// Verdict applies the policy to what has been found so far.
func (r *Review) Verdict() Verdict {
	verdict := Verdict{NotChecked: slices.Concat(r.NotChecked, r.Withheld)}
	heard := r.Judgement
	heard.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f finding.Finding) bool { return r.action(f) == finding.Off }) // not worth rewording
	for _, f := range finding.Sorted(slices.Concat(heard.InManifest(), r.Unfinished)) {
		ruling := r.rule(f)
		ruling.Spared = ruling.Action == finding.Warn && r.Policy.Spares(f, r.namespaceLabels, r.User)
		if ruling.Action == finding.Warn && r.refusesWorkflow(f) {
			ruling.Message += workflowRefused
		}
		if slices.Contains(r.Unfinished, f) {
			ruling = Ruling{Finding: f, Action: finding.Deny}
		}
		if described := r.Policy.Rule(f.Rule); described.NamesOtherNamespaces {
			ruling.Discreet = described.Finds
		}
		if ruling.Action != finding.Off {
			verdict.Rulings = append(verdict.Rulings, ruling)
		}
	}
	return verdict
}

const workflowRefused = " (you are exempt, but the controller is not: its Workflow will be refused, and the run never starts. " +
	"Fix this, or give the object an exception in the policy)"

// refusesWorkflow reports a finding that would deny what the controller makes of the object.
func (r *Review) refusesWorkflow(f finding.Finding) bool {
	return r.kind.WorkflowShares != nil && r.kind.WorkflowShares(r.Policy, f.Rule) && r.Policy.DeniesController(f, r.namespaceLabels)
}

// AddAnswers adds what a stage has found by asking the cluster, except what a rule has said of the same field before.
// A question that a short timeout has cut off is refused, if its answer could have denied by one of the rules.
func (r *Review) AddAnswers(ctx context.Context, found []finding.Finding, rules []finding.Rule) {
	cutShort := r.isCutShort(ctx) && r.WouldDeny(rules...)
	deniedAlready := sets.New[string]()
	for _, f := range r.Denials(r.Findings) {
		if r.Policy.Rule(f.Rule).FailsDryRun {
			deniedAlready.Insert(f.Path)
		}
	}
	for _, f := range found {
		switch {
		case cutShort && f.Rule == finding.PreflightUnverified:
			f.Message += "; try again with a longer request timeout, or none"
			r.Unfinished = append(r.Unfinished, f)
		case !deniedAlready.Has(f.Path) || r.Policy.Rule(f.Rule).Guard:
			r.Add(f)
		}
	}
}

// AddUnfinished refuses in the place of a check that did not end, if one of its rules would deny.
func (r *Review) AddUnfinished(found []finding.Finding, rules []finding.Rule) {
	if len(found) > 0 && r.WouldDeny(rules...) {
		r.Unfinished = append(r.Unfinished, found...)
	}
}

func (r *Review) isCutShort(ctx context.Context) bool { return r.Hurried && ctx.Err() != nil }
