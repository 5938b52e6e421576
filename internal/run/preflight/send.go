package preflight

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const maxLookups = 64

var errTooManyLookups = errors.New("the Workflow names more objects than Gantry looks up")

// ask makes the plan's calls and writes their answers into it.
func ask(ctx context.Context, api API, p *plan) {
	calls := newCalls()
	send := func(dryRuns ...*dryRun) {
		for _, d := range dryRuns {
			if d != nil && d.withheld == nil {
				calls.start(func() { d.warnings, d.err = api.DryRun(ctx, d.object) })
			}
		}
	}
	send(p.parent, p.trainJob)
	send(p.dependencies...)
	send(p.pods...)

	type identity struct {
		kind schema.GroupKind
		name string
	}
	first := map[identity]*lookup{}
	for _, l := range p.references {
		if id := (identity{kind: l.kind, name: l.name}); first[id] == nil && len(first) < maxLookups {
			first[id] = l
			calls.start(func() { _, l.err = api.Get(ctx, l.kind, p.in.Namespace, l.name) })
		}
	}
	calls.wait()

	for _, l := range p.references {
		if asked := first[identity{kind: l.kind, name: l.name}]; asked != nil {
			l.err = asked.err
		} else {
			l.err = errTooManyLookups
		}
	}
}
