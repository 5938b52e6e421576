package workflow

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Options say how the facts for a resolution are found.
type Options struct {
	// Platform, if set, is forced.
	Platform string
	// Record, if set, has facts that hold while the manifest does not change what they were detected from.
	Record *reapply.Record
	// Fresh reads the nodes past any cache.
	Fresh bool
	// AsController resolves a Workflow that has no nodes for what the controller matches on
	// any cluster. Otherwise it is resolved as nvcrectl does, for onprem and an unknown GPU.
	AsController bool

	// memo, if set, keeps the parsed manifest.
	memo *engine.Memo
}

// Resolution is a manifest taken as far as it goes. Each field is nil from where a step has failed.
type Resolution struct {
	Schema *crd.Schema
	Parsed *resolve.Workflow
	// Nodes is also nil where the facts are the record's.
	Nodes  *hardware.Fleet
	Facts  fleet.Facts
	Result *resolve.Result
	// Each step's findings say why it has failed, or are warnings.
	ParseFindings, ResolveFindings []finding.Finding
}

// Resolve parses a Workflow, selects its nodes and applies its overrides. With an error it returns how far it got.
func Resolve(ctx context.Context, on cluster.View, manifest map[string]any, opts Options) (r Resolution, err error) {
	schema, err := on.WorkflowSchema(ctx)
	if err != nil {
		return r, err
	}
	r = engine.Remember(opts.memo, func() Resolution {
		parsed, found := resolve.Parse(manifest, schema.Props)
		return Resolution{Schema: schema, Parsed: parsed, ParseFindings: found}
	})
	if r.Parsed == nil {
		return r, nil
	}
	if err := r.detect(ctx, on, opts); err != nil {
		return r, err
	}
	r.Result, r.ResolveFindings = r.Parsed.Resolve(r.Facts)
	return r, nil
}

func (r *Resolution) detect(ctx context.Context, on cluster.View, opts Options) error {
	if opts.Record != nil {
		if facts, isPinned := opts.Record.Pinned(reapply.Inputs(r.Parsed, opts.Platform)); isPinned {
			r.Facts = facts
			return nil
		}
	}
	nodes, err := on.Fleet(ctx, r.Parsed.Target(), r.Parsed.TopologyKey(), opts.Fresh)
	if err != nil {
		return err
	}
	if nodes.SlicesErr != nil && nodes.FabricDoubt != "" && r.Parsed.UsesFabric() {
		return nodes.SlicesErr // an override asks for a fabric that a passing error would hide
	}
	r.Nodes, r.Facts = nodes, nodes.Facts
	switch {
	case opts.Platform != "":
		r.Facts = nodes.Forced(opts.Platform)
	case opts.AsController && !r.HasNodes():
		r.Facts = fleet.Facts{TopologyMode: nodes.Facts.TopologyMode}
	}
	return nil
}

// HasNodes reports whether any node was found for the target.
func (r Resolution) HasNodes() bool { return r.Nodes != nil && len(r.Nodes.Nodes) > 0 }

// NodeFindings returns all that is wrong with the choice of nodes.
func (r Resolution) NodeFindings() []finding.Finding {
	if r.Nodes == nil {
		return nil
	}
	found := slices.Clone(r.Nodes.Findings)
	if r.Nodes.FabricDoubt != "" && r.Parsed.UsesFabric() {
		found = append(found, r.fabricDoubt())
	}
	return found
}

func (r Resolution) fabricDoubt() finding.Finding {
	return finding.New(finding.WorkflowMixedGPUs, targetPath,
		"the fabric is taken to be %s, but %s; narrow the target to nodes of one fabric", r.Nodes.Facts.Fabric, r.Nodes.FabricDoubt)
}

// DetectionFindings returns those of NodeFindings that bear on which overrides match.
func (r Resolution) DetectionFindings() []finding.Finding {
	return slices.DeleteFunc(r.NodeFindings(), func(f finding.Finding) bool { return f.Rule != finding.WorkflowMixedPlatforms && f != r.fabricDoubt() })
}

// whyFactsAreGuessed returns "" where the facts were detected, or are the record's.
func (r Resolution) whyFactsAreGuessed() string {
	switch {
	case r.Nodes == nil:
		return ""
	case slices.ContainsFunc(r.Nodes.Findings, func(f finding.Finding) bool { return f.Rule == finding.WorkflowMixedPlatforms }):
		return "the target spans platforms"
	case !r.HasNodes():
		return "no node matches the target"
	}
	return ""
}

// maxAttributed bounds the findings that are moved to their override, each by a search. Those beyond it keep their resolved path.
const maxAttributed = 500

// Attribute turns findings about a resolved spec into ones about the manifest. It asks for the origins only if it needs them.
func Attribute(found []finding.Finding, origins func() resolve.Origins) []finding.Finding {
	found = finding.Sorted(found)
	for i, f := range found {
		f.ResolvedPath = f.Path
		if i < maxAttributed && !f.Gap.IsSkipped() {
			f = origins().Attribute(f)
		}
		found[i] = f
	}
	return found
}
