package engine

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/admit"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Ruling is a finding and what the policy makes of it: deny, would-deny, warn or audit.
type Ruling struct {
	finding.Finding
	// Text is the finding's message.
	Text string `json:"message"`
	// Advisory says that it could at most warn, since the fault is in doubt or the stored object has it already.
	Advisory bool           `json:"advisory,omitempty"`
	Action   finding.Action `json:"action"`
	// Exception is the reason of the one for which it is only audited.
	Exception string `json:"exception,omitempty"`
	// Spared says that it would deny, but for the requester being a GitOps account or the controller.
	Spared bool `json:"-"`
	// Discreet, if set, is the message for anyone but the requester.
	Discreet string `json:"-"`
}

// String returns the finding, with any exception.
func (r Ruling) String() string {
	if r.Exception == "" {
		return r.Finding.String()
	}
	return r.Finding.String() + " (excepted: " + r.Exception + ")"
}

// Verdict is the engine's answer.
type Verdict struct {
	// Rulings are sorted, and speak of the manifest as it was written.
	Rulings []Ruling
	// NotChecked names what was cannot be checked without a cluster.
	NotChecked []string
	// DryRuns and Children are what admission has made of the object's workload, if it has one.
	DryRuns  []admit.Row
	Children []*unstructured.Unstructured
	// Plan is set where the request asks for one.
	Plan *Plan
}

// With returns the findings that have one of some actions.
func (v Verdict) With(actions ...finding.Action) []finding.Finding {
	var found []finding.Finding
	for _, r := range v.Rulings {
		if slices.Contains(actions, r.Action) {
			found = append(found, r.Finding)
		}
	}
	return found
}

// Denials returns the rulings that deny.
func (v Verdict) Denials() []Ruling {
	return slices.DeleteFunc(slices.Clone(v.Rulings), func(r Ruling) bool { return r.Action != finding.Deny })
}

// Refusals returns those too that would deny, were Gantry not only observing.
func (v Verdict) Refusals() []Ruling {
	return slices.DeleteFunc(slices.Clone(v.Rulings), func(r Ruling) bool { return r.Action != finding.Deny && r.Action != finding.WouldDeny })
}

// Spared returns those that would deny another requester.
func (v Verdict) Spared() []Ruling {
	return slices.DeleteFunc(slices.Clone(v.Rulings), func(r Ruling) bool { return !r.Spared })
}

// Denied reports whether the request must be refused.
func (v Verdict) Denied() bool {
	return slices.ContainsFunc(v.Rulings, func(r Ruling) bool { return r.Action == finding.Deny })
}

// And returns the verdict with the rulings of another too.
func (v Verdict) And(other Verdict) Verdict {
	v.Rulings = sorted(slices.Concat(v.Rulings, other.Rulings))
	v.NotChecked = slices.Concat(v.NotChecked, other.NotChecked)
	if v.Plan != nil && other.Denied() {
		v.Plan = Refused(other.Denials()[0])
	}
	return v
}

func sorted(rulings []Ruling) []Ruling {
	slices.SortFunc(rulings, func(a, b Ruling) int {
		return cmp.Or(finding.Compare(a.Finding, b.Finding), cmp.Compare(a.Action, b.Action))
	})
	return slices.CompactFunc(rulings, func(a, b Ruling) bool { return finding.Compare(a.Finding, b.Finding) == 0 && a.Action == b.Action })
}

// published returns rulings as callers get them: each once, in order, and with none of an object's secret values.
func published(rulings []Ruling, written map[string]any) []Ruling {
	if len(rulings) == 0 {
		return nil
	}
	rulings = withoutWrittenTwins(rulings)
	secrets := untyped.SecretsIn(written)
	for i, ruling := range rulings {
		f := ruling.Redacted(secrets.Hide)
		rulings[i].Finding = finding.Finding{
			Rule: f.Rule, Path: secrets.HideInPath(f.Path), Problem: f.Problem, Fix: f.Fix, Notes: f.Notes, Certainty: f.Certainty,
		}
		rulings[i].Text = f.Message()
	}
	return sorted(rulings)
}

// withoutWrittenTwins drops the guards' finding on the manifest where the resolved object has the same one.
func withoutWrittenTwins(rulings []Ruling) []Ruling {
	type twin struct {
		rule          finding.Rule
		path, problem string
		action        finding.Action
	}
	ofResolved := sets.New[twin]()
	for _, r := range rulings {
		if r.ResolvedPath != "" {
			ofResolved.Insert(twin{rule: r.Rule, path: r.ResolvedPath, problem: r.Problem, action: r.Action})
		}
	}
	return slices.DeleteFunc(rulings, func(r Ruling) bool {
		return r.ResolvedPath == "" && ofResolved.Has(twin{rule: r.Rule, path: r.Path, problem: r.Problem, action: r.Action})
	})
}
