package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/crd"
	"github.com/gantry-admission/gantry/internal/fit"
	"github.com/gantry-admission/gantry/internal/preflight"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Offline is a cluster made of files. What they do not hold is not checked.
type Offline struct {
	Nodes Nodes
}

// Nodes stands in for a cluster's hardware.
type Nodes struct {
	fleet.Inventory
	NUMA fit.NUMA
	// Targeted says that these are the target nodes already, and not a whole cluster.
	Targeted bool
}

// Profile returns the one made-up node of a platform and an architecture.
func Profile(platform, arch string) (Nodes, error) {
	node, err := fleet.Profile(platform, arch)
	return Nodes{Inventory: fleet.Inventory{Nodes: []*corev1.Node{node}}, Targeted: true}, err
}

// WorkflowSchema returns the stand-in.
func (o *Offline) WorkflowSchema(context.Context) (*crd.Schema, error) { return crd.Workflow(), nil }

// Fleet applies the target to the nodes. Where it leaves none, all are used
// with a warning, since that is what nvcrectl does with any nodes file.
func (o *Offline) Fleet(_ context.Context, target fleet.Target, topologyKey string) (*fit.Fleet, error) {
	selection := o.Nodes.Select(target, topologyKey)
	if len(selection.Nodes) > 0 && !o.Nodes.Targeted {
		return fit.NewFleet(selection, o.Nodes.Inventory), nil
	}
	all := fit.NewFleet(o.Nodes.SelectAll(topologyKey), o.Nodes.Inventory)
	if !o.Nodes.Targeted {
		all.Findings = append(all.Findings, selection.Check()...)
	}
	return all, nil
}

// NUMA returns what the nodes file had.
func (o *Offline) NUMA(context.Context) fit.NUMA { return o.Nodes.NUMA }

// NamespaceLabels returns the one label that every namespace has.
func (o *Offline) NamespaceLabels(_ context.Context, name string) (labels.Set, error) {
	return labels.Set{corev1.LabelMetadataName: name}, nil
}

// Template needs a cluster.
func (o *Offline) Template(context.Context, string, string, bool) (*catalog.Template, error) {
	return nil, preflight.ErrNotChecked
}

// TemplateNames has none.
func (o *Offline) TemplateNames(context.Context, string) []string {
	return nil
}

// Instances needs a cluster.
func (o *Offline) Instances(context.Context, string, string, func(*catalog.Instance)) error {
	return preflight.ErrNotChecked
}

// DryRun needs a cluster.
func (o *Offline) DryRun(context.Context, *unstructured.Unstructured) ([]string, error) {
	return nil, preflight.ErrNotChecked
}

// Get needs a cluster.
func (o *Offline) Get(context.Context, schema.GroupKind, string, string) (map[string]any, error) {
	return nil, preflight.ErrNotChecked
}
