package engine

import (
	"context"
	"errors"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Kind is how the objects of one kind are judged.
type Kind struct {
	// Family is what the rules call it, where they say which of its fields they speak for.
	Family string
	// Rules are those that its checks and its mutator report.
	Rules    rule.Set
	Validate Stage
	// OnNodesAlone, if set, is Validate on a cluster of which only the nodes are known.
	OnNodesAlone Stage
	// Views is what the policy's own rules see of an object, and Lacks the variables that none of its views has.
	Views Views
	Lacks []string
	// GainsFields says that its API grows so often that an unknown field, unless it looks like a slip, only warns.
	GainsFields bool
	// JudgedElsewhere, if set, reports a request that passes as a part of another object.
	JudgedElsewhere func(Request, *policy.Policy) bool
	// IsByQueue, if set, reports an update by a queue's controller. Of the policy's own rules, only those on the pods judge it.
	IsByQueue func(Request) bool
	// OwnPart, if set, returns how to find the old faults for an update where only the object's own count, and otherwise nil.
	OwnPart func(Request) *Kind
	// WorkflowShares is set for a kind of which the controller makes Workflows. It reports a rule that judges those too.
	WorkflowShares func(*policy.Policy, finding.Rule) bool
	// Mutator is nil for a kind that is stored as it is written.
	Mutator Mutator
	// Admitted, if set, hears of each write that has passed and is no dry-run.
	Admitted func(Request)
}

// Stage adds what it finds to a review. An error means that it could not decide.
type Stage func(context.Context, *Review) error

// Mutator rewrites an object before it is validated.
type Mutator interface {
	// Skips reports a request that it would leave as it is. It is asked before anything else.
	Skips(Request) bool
	// Mutate returns the object to store, and changes none of the request's.
	Mutate(context.Context, *Review) (map[string]any, error)
}

// Check is one entry in a kind's list of checks. The subject is what the kind has read from the object, once for all of them.
type Check[Subject any] struct {
	// When, if set, says whether the subject has what the check reads.
	When func(Subject) bool
	Run  CheckFunc[Subject]
	// Reports describes its rules, unless an earlier check of the list has.
	Reports rule.Set
}

// RulesOf returns the rules that some checks report.
func RulesOf[Subject any](checks []Check[Subject]) (rules rule.Set) {
	for _, check := range checks {
		rules = append(rules, check.Reports...)
	}
	return rules
}

// CheckFunc adds what it finds to a review. An error means that it could not decide.
type CheckFunc[Subject any] func(context.Context, *Review, Subject) error

// Pure makes a check of a function that needs neither the cluster nor the policy.
func Pure[Subject any](find func(Subject) []finding.Finding) CheckFunc[Subject] {
	return func(_ context.Context, review *Review, subject Subject) error {
		review.Add(find(subject)...)
		return nil
	}
}

// RunChecks runs them in order, until a limit is passed or the caller has gone.
// One that cannot decide stops no other, so that the guards are always heard.
func RunChecks[Subject any](ctx context.Context, review *Review, subject Subject, checks []Check[Subject]) error {
	var errs []error
	for _, check := range checks {
		if callerHasGone(ctx) {
			return ctx.Err()
		}
		if review.pastLimit() {
			break
		}
		if check.When == nil || check.When(subject) {
			errs = append(errs, check.Run(ctx, review, subject))
		}
	}
	return errors.Join(errs...)
}

// callerHasGone is false where only the time for calls is up, since an answer is still due.
func callerHasGone(ctx context.Context) bool { return errors.Is(ctx.Err(), context.Canceled) }
