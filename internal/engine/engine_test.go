package engine_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var toyKind = schema.GroupVersionKind{Group: "toys.example.com", Version: "v1", Kind: "Toy"}

var toyRules = slices.Concat(engine.Rules, engine.PredictionRules, image.Rules, rule.Set{
	{ID: "toy.denies", Default: finding.Deny}, {ID: "toy.warns", Default: finding.Warn}, {ID: "toy.off", Default: finding.Off},
	{ID: "toy.ordered", Default: finding.DenyOrdered},
})

// toyAdapter returns the same expansion for every object.
type toyAdapter struct {
	expansion workload.Expansion
	err       error
	admitted  int
}

func (a *toyAdapter) Expand(context.Context, cluster.View, workload.Request) (workload.Expansion, error) {
	return a.expansion, a.err
}

func (a *toyAdapter) Admitted(cluster.View, workload.Request) { a.admitted++ }

func toy(t *testing.T, spec string) map[string]any {
	return Object(t, "{apiVersion: toys.example.com/v1, kind: Toy, metadata: {name: top}, spec: "+spec+"}")
}

// toyEngine takes the text of a policy, after its apiVersion and kind.
func toyEngine(t *testing.T, adapter workload.Adapter, policyText string) *engine.Engine {
	document := manifest.Document{Value: Value(t, "apiVersion: "+policy.APIVersion+"\nkind: Policy\n"+policyText)}
	p, err := policy.Parse(document, policy.Terms{Rules: toyRules, Kinds: []policy.Kind{{Name: "Toy", Namespaced: true}}}, nil)
	NoError(t, err)
	return &engine.Engine{
		Kinds:   map[schema.GroupVersionKind]engine.KindInfo{toyKind: {GroupVersionKind: toyKind, Adapter: adapter}},
		Cluster: cluster.NewOffline(cluster.AnyNodes(), &cluster.Files{}),
		Policy:  func() *policy.Policy { return p },
	}
}

func wrongSize(id finding.Rule) finding.Finding {
	return finding.New(id, field.NewPath("spec", "size"), "is wrong; change it")
}

func rulingsOf(verdict engine.Verdict) (rulings []string) {
	for _, ruling := range verdict.Rulings {
		rulings = append(rulings, fmt.Sprint(ruling.Action, " ", ruling.Rule))
	}
	return rulings
}

func TestTheFlowOfAnyKind(t *testing.T) {
	type outcome struct {
		Rulings   []string
		Undecided bool
		Admitted  int
	}
	create := workload.Request{Object: toy(t, "{size: 1}")}
	resize := workload.Request{Object: toy(t, "{size: 2}"), Old: toy(t, "{size: 1}")}
	repaint := workload.Request{Object: toy(t, "{size: 1, colour: red}"), Old: toy(t, "{size: 1}")}
	denial, limit := workload.Found(wrongSize("toy.denies")), workload.Found(wrongSize(finding.RequestLimit))
	limit.Parts = []workload.Expansion{denial}
	noRoute := errors.New("no route")
	for name, c := range map[string]struct {
		req     workload.Request
		adapter toyAdapter
		want    outcome
	}{
		"the policy gives each finding its action": {
			req: create, adapter: toyAdapter{expansion: workload.Found(wrongSize("toy.warns"), wrongSize("toy.off"))},
			want: outcome{Rulings: []string{"warn toy.warns"}, Admitted: 1},
		},
		"a dry-run is not heard of": {req: workload.Request{Object: create.Object, DryRun: true}},
		"a kind of the same name in another group passes": {
			req: workload.Request{Object: Object(t, "{apiVersion: games.example.com/v1, kind: Toy}")}, adapter: toyAdapter{expansion: denial},
		},
		"an unchanged spec passes":                                {req: workload.Request{Object: create.Object, Old: create.Object}, adapter: toyAdapter{expansion: denial}},
		"a limit ends the checks":                                 {req: create, adapter: toyAdapter{expansion: limit}, want: outcome{Rulings: []string{"deny request.limit"}}},
		"a check that cannot decide leaves the request undecided": {req: create, adapter: toyAdapter{err: noRoute}, want: outcome{Undecided: true}},
		"unless another denies the create":                        {req: create, adapter: toyAdapter{expansion: denial, err: noRoute}, want: outcome{Rulings: []string{"deny toy.denies"}}},
		"or the update":                                           {req: resize, adapter: toyAdapter{expansion: denial, err: noRoute}, want: outcome{Rulings: []string{"deny toy.denies"}}},
		"or the delete": {
			req: workload.Request{Old: create.Object}, adapter: toyAdapter{expansion: denial, err: noRoute}, want: outcome{Rulings: []string{"deny toy.denies"}},
		},
		"an old fault does not decide it":            {req: repaint, adapter: toyAdapter{expansion: denial, err: noRoute}, want: outcome{Undecided: true}},
		"an old fault only warns":                    {req: repaint, adapter: toyAdapter{expansion: denial}, want: outcome{Rulings: []string{"warn toy.denies"}, Admitted: 1}},
		"a fault in a value that has changed is new": {req: resize, adapter: toyAdapter{expansion: denial}, want: outcome{Rulings: []string{"deny toy.denies"}}},
		"a limit is never an old fault":              {req: repaint, adapter: toyAdapter{expansion: limit}, want: outcome{Rulings: []string{"deny request.limit"}}},
		"an adapter may put what a part finds in its own terms": {
			req: create, adapter: toyAdapter{expansion: denial.Translated(func(found []finding.Finding) []finding.Finding {
				found[0].Rule = "toy.warns"
				return found
			})},
			want: outcome{Rulings: []string{"warn toy.warns"}, Admitted: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			verdict, err := toyEngine(t, &c.adapter, "").Validate(t.Context(), c.req)
			Equal(t, "the outcome", c.want, outcome{Rulings: rulingsOf(verdict), Undecided: err != nil, Admitted: c.adapter.admitted})
		})
	}
}
