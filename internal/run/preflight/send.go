package preflight

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/parallel"
)

const (
	// maxLookups bounds the objects that are read, and maxReferences the places that name one.
	maxLookups    = 64
	maxReferences = 4096
)

var errTooManyLookups = errors.New("the run names more objects than Gantry looks up")

// maxConcurrent bounds the calls of one Workflow.
const maxConcurrent = 8

func newCalls(api API) *parallel.Group {
	if api.IsRemote() {
		return parallel.AtMost(maxConcurrent)
	}
	return parallel.AtMost(1)
}

// ask makes the plan's calls and writes their answers into it.
func ask(ctx context.Context, api API, p *plan) {
	calls := newCalls(api)
	send := func(dryRuns ...*dryRun) {
		for _, d := range dryRuns {
			if d != nil && d.object != nil && d.withheld == nil {
				calls.Go(func() { d.warnings, d.err = api.DryRun(ctx, d.object) })
			}
		}
	}
	if p.chain != nil {
		calls.Go(func() { p.chain.send(ctx, api) })
	}
	send(p.parent, p.trainJob)
	send(p.dependencies...)

	type identity struct {
		kind schema.GroupKind
		name string
	}
	first := map[identity]*lookup{}
	for _, l := range p.references {
		if id := (identity{kind: l.kind, name: l.name}); !l.isDependency && first[id] == nil && len(first) < maxLookups {
			first[id] = l
			calls.Go(func() { l.ask(ctx, api, p.in.Namespace) })
		}
	}
	calls.Wait()

	for _, l := range p.references {
		switch asked := first[identity{kind: l.kind, name: l.name}]; {
		case asked != nil:
			l.outcome = asked.outcome
		case !l.isDependency:
			l.err = errTooManyLookups
		}
	}
}
