package engine

import "github.com/gantry-admission/gantry/pkg/finding"

// Where Gantry only observes, a request is judged just as it is elsewhere, and its denials
// are lifted at the very end. So what is said to be refused is what enforcing would refuse.

func (r *review) isObserved() bool {
	return r.engine.Observes != nil && r.engine.Observes(r.policy, r.Namespace)
}

// asEnforced returns the verdict that holds in the request's namespace.
func (r *review) asEnforced(verdict Verdict) Verdict {
	if !r.isObserved() {
		return verdict
	}
	for i := range verdict.Rulings {
		if ruling := &verdict.Rulings[i]; ruling.Action == finding.Deny {
			ruling.Action = finding.WouldDeny
			ruling.Finding = ruling.WithNote("would be denied, but Gantry only observes here")
			ruling.Text = ruling.Message()
		}
	}
	return verdict
}
