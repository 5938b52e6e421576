package engine

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Ruling is a finding and what the policy makes of it: deny, warn or audit.
type Ruling struct {
	finding.Finding
	Action finding.Action `json:"action"`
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

// Denials returns the rulings that deny.
func (v Verdict) Denials() []Ruling {
	return slices.DeleteFunc(slices.Clone(v.Rulings), func(r Ruling) bool { return r.Action != finding.Deny })
}

// Spared returns those that would deny another requester.
func (v Verdict) Spared() []Ruling {
	return slices.DeleteFunc(slices.Clone(v.Rulings), func(r Ruling) bool { return !r.Spared })
}

// Denied reports whether the request must be refused.
func (v Verdict) Denied() bool {
	return slices.ContainsFunc(v.Rulings, func(r Ruling) bool { return r.Action == finding.Deny })
}

// and adds the rulings of another verdict that it lacks.
func (v Verdict) and(other Verdict) Verdict {
	known := sets.New(v.Rulings...)
	for _, ruling := range other.Rulings {
		if !known.Has(ruling) {
			v.Rulings = append(v.Rulings, ruling)
		}
	}
	return v
}

// withoutSecretsOf hides what the rulings quote from the secret places of an object.
func (v Verdict) withoutSecretsOf(written map[string]any) Verdict {
	if len(v.Rulings) == 0 {
		return v
	}
	secrets := untyped.SecretsIn(written)
	for i, ruling := range v.Rulings {
		v.Rulings[i].Path = secrets.HideInPath(ruling.Path)
		v.Rulings[i].Message = secrets.Hide(ruling.Message)
	}
	return v
}
