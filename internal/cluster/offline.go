package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Offline is a cluster made of files. What they do not hold is not checked.
type Offline struct {
	Nodes Nodes
	// Lenient uses all the nodes, with a warning, where the target leaves none.
	// That is what nvcrectl does with any nodes file.
	Lenient bool
	*Files
}

// Nodes stands in for a cluster's hardware.
type Nodes struct {
	fleet.Inventory
	NUMA fit.NUMA
	// Targeted says that these are the target nodes already, and not a whole cluster.
	Targeted bool
	// MadeUp marks a profile. Given, if set, are the facts that it stands for.
	MadeUp bool
	Given  *fleet.Facts
}

// Profile returns the one made-up node of a platform and an architecture.
func Profile(platform, arch string) (Nodes, error) {
	node, err := fleet.Profile(platform, arch)
	return Nodes{Inventory: fleet.Inventory{Nodes: []*corev1.Node{node}}, Targeted: true, MadeUp: true}, err
}

// WorkflowSchema returns that of the files' CRD, or the stand-in.
func (o *Offline) WorkflowSchema(context.Context) (*crd.Schema, error) {
	if found := o.Schema(WorkflowKind); found != nil {
		return found, nil
	}
	return crd.Workflow(), nil
}

// Fleet applies the target to the nodes, unless they are the target already.
func (o *Offline) Fleet(_ context.Context, target fleet.Target, topologyKey string, _ bool) (*fit.Fleet, error) {
	selection := o.Nodes.Select(target, topologyKey)
	if !o.Nodes.Targeted && (len(selection.Nodes) > 0 || !o.Lenient) {
		return fit.NewFleet(selection, o.Nodes.Inventory), nil
	}
	all := fit.NewFleet(o.Nodes.SelectAll(topologyKey), o.Nodes.Inventory)
	if all.MadeUp = o.Nodes.MadeUp; o.Nodes.Given != nil {
		all.Facts = *o.Nodes.Given
	}
	if !o.Nodes.Targeted {
		all.Findings = append(all.Findings, selection.Check()...)
	}
	return all, nil
}

// NUMA returns what the nodes file had.
func (o *Offline) NUMA(context.Context) fit.NUMA { return o.Nodes.NUMA }

// Hybrid is a live cluster with the files' objects on top, as after applying them.
type Hybrid struct {
	*Live
	Files *Files
}

// Template prefers the files'.
func (h Hybrid) Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	if template, err := h.Files.Template(ctx, kind, name, fresh); err == nil {
		return template, nil
	}
	return h.Live.Template(ctx, kind, name, fresh)
}

// Get prefers the files'.
func (h Hybrid) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if object, err := h.Files.Get(ctx, kind, namespace, name); err == nil {
		return object, nil
	}
	return h.Live.Get(ctx, kind, namespace, name)
}
