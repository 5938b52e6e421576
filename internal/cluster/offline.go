package cluster

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Offline is a cluster made of files. What they do not hold is not checked.
type Offline struct {
	reader
	*Files
	// Lenient uses all the nodes, with a warning, where the target leaves none.
	// That is what nvcrectl does with any nodes file.
	Lenient bool

	nodes Nodes
}

// NewOffline returns a cluster of some nodes, which holds the objects of some files.
func NewOffline(nodes Nodes, files *Files) *Offline {
	return &Offline{reader: reader{source: overlay{source: nodes, files: files}, derived: nodes.derived}, Files: files, nodes: nodes}
}

// WorkflowSchema returns that of the files' CRD, or the stand-in.
func (o *Offline) WorkflowSchema(context.Context) (*crd.Schema, error) {
	if found := o.Schema(nvcre.WorkflowKind); found != nil {
		return found, nil
	}
	return crd.Workflow(), nil
}

// Fleet applies the target to the nodes, unless they are the target already.
func (o *Offline) Fleet(ctx context.Context, target fleet.Target, topologyKey string, _ bool) (*fit.Fleet, error) {
	inventory, err := o.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	selection := inventory.Select(target, topologyKey)
	if !o.nodes.Targeted && (len(selection.Nodes) > 0 || !o.Lenient) {
		return fit.NewFleet(selection, inventory), nil
	}
	all := fit.NewFleet(inventory.SelectAll(topologyKey), inventory)
	all.MadeUp = o.nodes.MadeUp
	if o.nodes.Given != nil {
		all.Facts = *o.nodes.Given
	}
	if !o.nodes.Targeted {
		all.Findings = append(all.Findings, selection.Check()...)
	}
	return all, nil
}

// overlay is a source with the facts of the manifests on top.
type overlay struct {
	source
	files *Files
}

func (o overlay) get(ctx context.Context, f *fact, name string) (client.Object, error) {
	if object, err := o.files.fact(f, name); err == nil && f.offline == manifests {
		return object, nil
	}
	return o.source.get(ctx, f, name)
}
