package policy

import (
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Case is a finding in a request, as far as its action depends on that.
type Case struct {
	Rule finding.Rule
	// Namespace has the labels of the object's, and is nil for an object that has none.
	Namespace labels.Set
	User      authenticationv1.UserInfo
	// OnlyWarns says that the fault is in doubt, or that the stored object has it already.
	OnlyWarns bool
	// IsUnmendable says that no other object of a sync could mend the fault.
	IsUnmendable bool
}

// Action returns what a finding does to a request: deny, warn, audit or off.
func (p *Policy) Action(c Case) finding.Action {
	s := p.setting(c.Rule, c.Namespace)
	switch {
	case s.action != finding.Deny && s.action != finding.DenyOrdered:
		return s.action
	case c.OnlyWarns:
		return finding.Warn
	case p.Rule(c.Rule).Limit:
		return finding.Deny
	case p.isExempt(c.User):
		return finding.Warn
	case s.action == finding.DenyOrdered && p.IsGitOps(c.User) && !c.IsUnmendable:
		return finding.Warn
	case p.IsController(c.User) && !s.chosen && !p.Rule(c.Rule).Guard:
		return finding.Warn // one refused Workflow would end a whole Certification
	}
	return finding.Deny
}

// DeniesController reports whether the same finding would deny a write by the Workflow controller.
func (p *Policy) DeniesController(c Case) bool {
	return slices.ContainsFunc(p.controllerUsers, func(name string) bool {
		c.User = authenticationv1.UserInfo{Username: name}
		return p.Action(c) == finding.Deny
	})
}

// Spares reports whether a finding only warns because the user is a GitOps account or the controller.
func (p *Policy) Spares(c Case) bool {
	if p.isExempt(c.User) || !p.IsGitOps(c.User) && !p.IsController(c.User) {
		return false
	}
	ofAnyone := c
	ofAnyone.User = authenticationv1.UserInfo{}
	return p.Action(c) == finding.Warn && p.Action(ofAnyone) == finding.Deny
}
