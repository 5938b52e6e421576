package engine

import (
	"context"

	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// findNodes fails where an override asks for a fabric that a passing error would hide.
func (r *review) findNodes(ctx context.Context, w *resolve.Workflow, fresh bool) (*fit.Fleet, error) {
	nodes, err := r.cluster.Fleet(ctx, w.Target(), w.TopologyKey(), fresh)
	if err == nil && nodes.SlicesErr != nil && len(fabricDoubt(w, nodes)) > 0 {
		return nil, nodes.SlicesErr
	}
	return nodes, err
}

// detection is the facts that a manifest is resolved for.
type detection struct {
	facts    fleet.Facts
	inputs   string
	findings []finding.Finding
	// missing says why there are no facts but a guess.
	missing string
}

// detect returns the record's facts while its inputs hold, and otherwise asks the nodes.
func (r *review) detect(ctx context.Context, w *resolve.Workflow, forced string, record *reapply.Record) (detection, error) {
	d := detection{inputs: reapply.Inputs(w, forced)}
	var pinned bool
	if d.facts, pinned = record.Pinned(d.inputs); pinned {
		return d, nil
	}
	nodes, err := r.findNodes(ctx, w, true)
	if err != nil {
		return d, err
	}
	d.facts, d.findings = nodes.Facts, fabricDoubt(w, nodes)
	if forced != "" {
		d.facts = nodes.Forced(forced)
	}
	if len(nodes.Nodes) == 0 {
		d.missing = "no node matches the target"
	}
	for _, f := range nodes.Findings {
		if f.Rule == finding.WorkflowMixedPlatforms {
			d.findings, d.missing = append(d.findings, f), "the target spans platforms"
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

// staleRender compares the render annotations with the nodes of today.
func staleRender(workflow object, nodes *fit.Fleet) []finding.Finding {
	annotations := annotationsOf(workflow)
	var found []finding.Finding
	compare := func(key, detected string) {
		if stamped, ok := annotations[key]; ok && stamped != detected && len(nodes.Nodes) > 0 {
			found = append(found, finding.New(finding.WorkflowStaleRender, annotationsPath.Key(key),
				"the Workflow was resolved for %s, and its target nodes are %s; create it anew from the manifest with its overrides",
				finding.Quote(stamped), finding.Quote(detected)))
		}
	}
	if annotations[AnnotationPlatform] != annotations[resolve.AnnotationPlatform] {
		compare(resolve.AnnotationPlatform, nodes.Facts.Platform)
	}
	compare(resolve.AnnotationArchitecture, nodes.Facts.Architecture)
	return found
}
