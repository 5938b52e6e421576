package status

import (
	"context"

	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// lookAtPools says what can add nodes, and whether a run that fits on none is denied.
func (in *Install) lookAtPools(ctx context.Context) {
	const part = "pools"
	p, _, err := in.Policy()
	if err != nil {
		return // as the part "policy" says
	}
	all, err := in.Cluster.AllNodes(ctx)
	if err != nil {
		in.say(part, Unknown, "%v", err)
		return
	}
	growth := pools.Read(ctx, in.Cluster, all, p.Capacity)
	for _, pool := range growth.Summaries() {
		in.say(part, OK, "the %s %s: machines with %s; %s", pool.Kind, finding.Quote(pool.Name), pool.Machines, pool.Limits)
	}
	if advice := growth.Advice(); advice != "" {
		in.say(part, Off, "%s", advice)
	}
	if !growth.Exists() {
		in.say(part, OK, "nothing adds nodes, so a run must fit on those that exist")
	}
}
