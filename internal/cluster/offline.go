package cluster

import (
	"context"
	"errors"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/pkg/catalog"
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
	if found := o.Schema(crd.WorkflowKind); found != nil {
		return found, nil
	}
	return crd.Workflow(), nil
}

// Fleet applies the target to the nodes, unless they are the target already.
func (o *Offline) Fleet(ctx context.Context, target fleet.Target, topologyKey string, _ bool) (*hardware.Fleet, error) {
	inventory, err := o.Inventory(ctx)
	if err != nil {
		return nil, err
	}
	var selection *fleet.Selection
	if !o.nodes.Targeted {
		selection = inventory.Select(target, topologyKey)
	}
	if selection != nil && (len(selection.Nodes) > 0 || !o.Lenient) {
		return hardware.NewFleet(selection, inventory), nil
	}
	all := hardware.NewFleet(inventory.SelectAll(topologyKey), inventory)
	all.MadeUp, all.Cluster = o.nodes.MadeUp, nil
	if o.nodes.Given != nil {
		all.Facts, all.AnyHardware = *o.nodes.Given, true
	}
	if selection != nil {
		all.Findings = append(all.Findings, selection.Check()...)
	}
	return all, nil
}

// AllNodes declines where the nodes are only a target's.
func (o *Offline) AllNodes(ctx context.Context) (*hardware.Fleet, error) {
	if o.nodes.Targeted {
		return nil, answer.ErrNotChecked
	}
	inv, err := o.inventory(ctx)
	if err != nil {
		return nil, err
	}
	return inv.wholeCluster(), nil
}

// IsRemote is false.
func (*Offline) IsRemote() bool { return false }

// RunsAutoscaler goes by the snapshot.
func (o *Offline) RunsAutoscaler(context.Context) bool { return o.nodes.autoscaled }

// Serves goes by a snapshot. Files that have objects of a kind are taken to bring its CRD too.
func (o *Offline) Serves(_ context.Context, kind schema.GroupVersionKind) error {
	switch coverage := o.nodes.recorded.coverageOf(kind.GroupKind()); {
	case coverage == Listed, coverage == Served:
		return nil
	case coverage == NotServed && !o.hasKind(kind.GroupKind()):
		return answer.ErrNoKind
	}
	return answer.ErrNotChecked
}

func (o *Offline) hasKind(kind schema.GroupKind) bool { return len(o.keys[kind]) > 0 }

// Allows declines.
func (*Offline) Allows(context.Context, string, authorizationv1.ResourceAttributes) (bool, error) {
	return false, answer.ErrNotChecked
}

// Select declines too.
func (*Offline) Select(context.Context, schema.GroupKind, string, labels.Selector) ([]map[string]any, error) {
	return nil, answer.ErrNotChecked
}

// Mentioning declines, since files do not say what is stored.
func (*Offline) Mentioning(context.Context, schema.GroupVersionKind, string, string, func(map[string]any) error) error {
	return answer.ErrNotChecked
}

// Get prefers the files to a snapshot.
func (o *Offline) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	object, err := o.Files.Get(ctx, kind, namespace, name)
	if !errors.Is(err, answer.ErrNotChecked) || o.mayHave(o.viewpoint, kind, namespace, name) {
		return object, err
	}
	if class, err := o.nodes.get(ctx, deviceClassFact, name); err == nil && kind == deviceClassFact.kind.GroupKind() {
		return runtime.DefaultUnstructuredConverter.ToUnstructured(class)
	}
	object, recordedErr := o.nodes.recorded.get(ctx, kind, namespace, name)
	if errors.Is(recordedErr, answer.ErrNotChecked) || errors.Is(recordedErr, answer.ErrNoKind) && o.hasKind(kind) {
		return nil, err
	}
	return object, recordedErr
}

// List has the files' objects in place of a snapshot's of the same name.
func (o *Offline) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	written, _ := o.Files.List(ctx, kind, namespace)
	stored, err := o.nodes.recorded.list(ctx, kind, namespace)
	if errors.Is(err, answer.ErrNoKind) && o.hasKind(kind) {
		err = answer.ErrNotChecked
	}
	stored = slices.DeleteFunc(stored, func(fields map[string]any) bool {
		object := unstructured.Unstructured{Object: fields}
		return o.mayHave(o.viewpoint, kind, object.GetNamespace(), object.GetName()) || o.deletes(kind, object.GetNamespace(), object.GetName())
	})
	return append(written, stored...), err
}

// Template prefers the files to a snapshot.
func (o *Offline) Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	if o.HasTemplate(kind, name) || o.nodes.recorded.coverageOf(catalog.GroupVersionKind(kind).GroupKind()) != Listed {
		return o.Files.Template(ctx, kind, name, fresh)
	}
	template, _ := o.nodes.recorded.objects.Template(ctx, kind, name, fresh) // it is nil if there is none
	return template, nil
}

// TemplateNames has a snapshot's too.
func (o *Offline) TemplateNames(ctx context.Context, kind string) []string {
	names := o.Files.TemplateNames(ctx, kind)
	if o.nodes.recorded != nil {
		names = append(names, o.nodes.recorded.objects.TemplateNames(ctx, kind)...)
	}
	return names
}

// Occupants declines, since what is in use changes too fast for a file.
func (*Offline) Occupants(context.Context) (hardware.Occupants, error) {
	return nil, answer.ErrNotChecked
}

// Neighbours declines too.
func (*Offline) Neighbours(context.Context, string, labels.Selector) ([]hardware.Neighbour, error) {
	return nil, answer.ErrNotChecked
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
