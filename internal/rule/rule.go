// Package rule says what can be true of a rule. Each is described beside the check
// that reports it; the policy and the engine read the description.
package rule

import (
	"slices"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// Rule describes one rule.
type Rule struct {
	ID finding.Rule
	// Default is its action where the policy names none.
	Default finding.Action
	// Finds is its line in the manual.
	Finds string

	// Guard marks a rule that protects the cluster, and not only the run. It denies the Workflow controller too.
	Guard bool
	// Limit marks a rule that ends a review. No policy changes it, and it is never an old fault.
	Limit bool
	// NamesOtherNamespaces marks a rule whose message is only for the requester. An Event has Finds in its place.
	NamesOtherNamespaces bool
	// WithoutNodes is what it does while a Workflow has overrides, and no nodes to match them against.
	WithoutNodes Softening
	// FailsDryRun says that the API server refuses the same field, which is then not reported again.
	FailsDryRun bool
}

// Softening says when a rule only warns, because an override might yet mend the fault.
type Softening int

// The softenings.
const (
	Holds Softening = iota
	Warns
	// WarnsIfOverridden holds within a dependency that no override names.
	WarnsIfOverridden
)

// Set is a list of rules. It is never changed.
type Set []Rule

// Find returns the rule with an ID, or the zero value.
func (s Set) Find(id finding.Rule) Rule {
	if i := slices.IndexFunc(s, func(r Rule) bool { return r.ID == id }); i >= 0 {
		return s[i]
	}
	return Rule{}
}
