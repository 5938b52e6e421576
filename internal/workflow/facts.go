package workflow

import (
	"context"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Resolver is what resolving asks of a cluster.
type Resolver interface {
	WorkflowSchema(ctx context.Context) (*crd.Schema, error)
	// Fleet returns the nodes of a target. fresh asks for the latest state, past any cache.
	Fleet(ctx context.Context, target fleet.Target, topologyKey string, fresh bool) (*fit.Fleet, error)
}

// findNodes fails where an override asks for a fabric that a passing error would hide.
func findNodes(ctx context.Context, cluster Resolver, w *resolve.Workflow, fresh bool) (*fit.Fleet, error) {
	nodes, err := cluster.Fleet(ctx, w.Target(), w.TopologyKey(), fresh)
	if err == nil && nodes.SlicesErr != nil && len(fabricDoubt(w, nodes)) > 0 {
		return nil, nodes.SlicesErr
	}
	return nodes, err
}

// detection is the facts that a manifest is resolved for.
type detection struct {
	facts        fleet.Facts
	inputs       string
	nodeFindings []finding.Finding
	// missing says why there are no facts but a guess.
	missing string
}

// detect returns the record's facts while its inputs hold, and otherwise asks the nodes.
func detect(ctx context.Context, cluster Resolver, w *resolve.Workflow, forced string, record *reapply.Record) (detection, error) {
	d := detection{inputs: reapply.Inputs(w, forced)}
	if facts, pinned := record.Pinned(d.inputs); pinned {
		d.facts = facts
		return d, nil
	}
	nodes, err := findNodes(ctx, cluster, w, true)
	if err != nil {
		return d, err
	}
	d.facts, d.nodeFindings = nodes.Facts, fabricDoubt(w, nodes)
	if forced != "" {
		d.facts = nodes.Forced(forced)
	}
	if len(nodes.Nodes) == 0 {
		d.missing = "no node matches the target"
	}
	for _, f := range nodes.Findings {
		if f.Rule == finding.WorkflowMixedPlatforms {
			d.nodeFindings = append(d.nodeFindings, f)
			d.missing = "the target spans platforms"
		}
	}
	return d, nil
}

func fabricDoubt(w *resolve.Workflow, nodes *fit.Fleet) []finding.Finding {
	if nodes.FabricDoubt == "" || !w.UsesFabric() {
		return nil
	}
	return []finding.Finding{finding.New(finding.WorkflowMixedGPUs, targetPath,
		"the fabric is taken to be %s, but %s; narrow the target to nodes of one fabric", nodes.Facts.Fabric, nodes.FabricDoubt)}
}
