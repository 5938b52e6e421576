package engine_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// step is a check of a made-up kind. It reports a finding if it has a rule, and then ends with its error.
type step struct {
	rule    finding.Rule
	err     error
	skipped bool
}

func engineOf(steps []step, admitted *int) *engine.Engine {
	var checks []engine.Check[map[string]any]
	for _, s := range steps {
		checks = append(checks, engine.Check[map[string]any]{
			When: func(map[string]any) bool { return !s.skipped },
			Run: func(_ context.Context, review *engine.Review, _ map[string]any) error {
				if s.rule != "" {
					review.Add(finding.New(s.rule, field.NewPath("spec", "size"), "is wrong"))
				}
				return s.err
			},
		})
	}
	rules := rule.Set{
		{ID: "toy.denies", Default: "deny"}, {ID: "toy.warns", Default: "warn"}, {ID: "toy.off", Default: "off"},
		{ID: "toy.limit", Default: "deny", Limit: true},
	}
	toy := engine.Kind{
		Validate: func(ctx context.Context, review *engine.Review) error {
			return engine.RunChecks(ctx, review, review.Object, checks)
		},
		Admitted: func(engine.Request) { *admitted++ },
	}
	return &engine.Engine{Kinds: map[string]engine.Kind{"Toy": toy}, Policy: func() *policy.Policy { return policy.Default(rules) }}
}

func TestTheFlowOfAnyKind(t *testing.T) {
	type outcome struct {
		Rulings   []string
		Undecided bool
		Admitted  int
	}
	toy := func(spec string) map[string]any { return Object(t, "{kind: Toy, spec: "+spec+"}") }
	create := engine.Request{Object: toy("{size: 1}")}
	denies, fails := step{rule: "toy.denies"}, step{err: errors.New("no route")}
	for name, c := range map[string]struct {
		req   engine.Request
		steps []step
		want  outcome
	}{
		"the policy gives each finding its action": {
			req: create, steps: []step{{rule: "toy.warns"}, {rule: "toy.off"}},
			want: outcome{Rulings: []string{"warn toy.warns"}, Admitted: 1},
		},
		"a check whose subject is not ready is left out": {req: create, steps: []step{{rule: "toy.denies", skipped: true}}, want: outcome{Admitted: 1}},
		"a dry-run is not heard of":                      {req: engine.Request{Object: create.Object, DryRun: true}},
		"another kind passes":                            {req: engine.Request{Object: map[string]any{"kind": "Pod"}}, steps: []step{denies}},
		"an unchanged spec passes":                       {req: engine.Request{Object: toy("{size: 1}"), Old: toy("{size: 1}")}, steps: []step{denies}},
		"a limit ends the checks": {
			req: create, steps: []step{{rule: "toy.limit"}, denies},
			want: outcome{Rulings: []string{"deny toy.limit"}},
		},
		"a check that cannot decide leaves the request undecided": {req: create, steps: []step{fails}, want: outcome{Undecided: true}},
		"unless a later one denies the create": {
			req: create, steps: []step{fails, denies},
			want: outcome{Rulings: []string{"deny toy.denies"}},
		},
		"or the update": {
			req: engine.Request{Object: toy("{size: 2}"), Old: toy("{size: 1}")}, steps: []step{denies, fails},
			want: outcome{Rulings: []string{"deny toy.denies"}},
		},
		"or the delete": {req: engine.Request{Old: toy("{size: 1}")}, steps: []step{denies, fails}, want: outcome{Rulings: []string{"deny toy.denies"}}},
		"an old fault does not decide it": {
			req: engine.Request{Object: toy("{size: 1, colour: red}"), Old: toy("{size: 1}")}, steps: []step{denies, fails},
			want: outcome{Undecided: true},
		},
		"an old fault only warns": {
			req: engine.Request{Object: toy("{size: 1, colour: red}"), Old: toy("{size: 1}")}, steps: []step{denies},
			want: outcome{Rulings: []string{"warn toy.denies"}, Admitted: 1},
		},
		"a fault in a value that has changed is new": {
			req: engine.Request{Object: toy("{size: 2}"), Old: toy("{size: 1}")}, steps: []step{denies},
			want: outcome{Rulings: []string{"deny toy.denies"}},
		},
		"a limit is never an old fault": {
			req: engine.Request{Object: toy("{size: 1, colour: red}"), Old: toy("{size: 1}")}, steps: []step{{rule: "toy.limit"}},
			want: outcome{Rulings: []string{"deny toy.limit"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got outcome
			verdict, err := engineOf(c.steps, &got.Admitted).Validate(t.Context(), c.req)
			got.Undecided = err != nil
			for _, ruling := range verdict.Rulings {
				got.Rulings = append(got.Rulings, fmt.Sprint(ruling.Action, " ", ruling.Rule))
			}
			Equal(t, "the outcome", c.want, got)
		})
	}
}
