package cluster

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// reader makes of a source's objects what the checks ask for. Every view embeds one.
type reader struct {
	source  source
	derived *memo
}

// maxTargets is how many selections are kept. Each is as large as a list of the cluster's nodes.
const maxTargets = 32

type inventory struct {
	fleet.Inventory
	slicesErr error
	// slicesUnserved says that the cluster has no DRA in a version that Gantry reads.
	slicesUnserved bool
	// slicesVersion is "" where a change would go unseen.
	slicesVersion string
	// targets has the selections from these nodes.
	targets *memo
}

func (inv inventory) fleet(target fleet.Target, topologyKey string) *hardware.Fleet {
	found := hardware.NewFleet(inv.Select(target, topologyKey), inv.Inventory)
	found.SlicesErr = inv.slicesErr
	return found
}

func (inv inventory) wholeCluster() *hardware.Fleet {
	whole, _ := derive(inv.targets, "all", unchanging, func() (*hardware.Fleet, error) { return hardware.WholeCluster(inv.Inventory), nil })
	return whole
}

// NodesVersion changes whenever something that a Workflow is judged by changes on a node.
func (r reader) NodesVersion(ctx context.Context) string {
	nodes := r.source.version(ctx, nodeFact)
	slices := r.source.version(ctx, sliceFact)
	if nodes == "" || slices == "" {
		return ""
	}
	return nodes + "/" + slices
}

// Inventory returns all nodes and ResourceSlices.
func (r reader) Inventory(ctx context.Context) (fleet.Inventory, error) {
	inv, err := r.inventory(ctx)
	return inv.Inventory, err
}

func (r reader) inventory(ctx context.Context) (inventory, error) {
	return derive(r.derived, "inventory", r.NodesVersion(ctx), func() (inv inventory, err error) {
		inv.targets = newMemo(maxTargets)
		inv.slicesVersion = r.source.version(ctx, sliceFact)
		inv.Nodes, err = listAs[*corev1.Node](ctx, r.source, nodeFact)
		if err != nil {
			return inv, fmt.Errorf("listing the nodes: %w", err)
		}
		inv.Slices, err = listAs[*resourcev1.ResourceSlice](ctx, r.source, sliceFact)
		inv.slicesUnserved = isAbsent(err)
		inv.SlicesUnknown = err != nil && !inv.slicesUnserved
		if inv.SlicesUnknown && !apierrors.IsForbidden(err) && !errors.Is(err, answer.ErrNotChecked) {
			inv.slicesErr = fmt.Errorf("listing the ResourceSlices: %w", err)
		}
		return inv, nil
	})
}

// NUMA returns what is known about alignment, which may be nothing.
func (r reader) NUMA(ctx context.Context) hardware.NUMA {
	topologies, _ := derive(r.derived, "topologies", r.source.version(ctx, topologyFact), func() (map[string]*hardware.Topology, error) {
		objects, err := listAs[*unstructured.Unstructured](ctx, r.source, topologyFact)
		byNode := make(map[string]*hardware.Topology, len(objects))
		for _, object := range objects {
			byNode[object.GetName()] = hardware.ReadTopology(object.Object)
		}
		return byNode, err
	})
	return hardware.NUMA{Topologies: topologies, Scheduler: r.Scheduler(ctx)}
}

// Scheduler returns the state of the NUMA scheduler, or nil where that is not known.
func (r reader) Scheduler(ctx context.Context) *hardware.NUMAScheduler {
	object, err := r.source.get(ctx, schedulerFact, hardware.NUMASchedulerObject)
	switch {
	case err == nil:
		return hardware.ReadNUMAScheduler(object.(*unstructured.Unstructured).Object)
	case apierrors.IsNotFound(err):
		return hardware.NoNUMAScheduler()
	}
	return nil
}

// NamespaceLabels returns the labels that a policy's scopes select by. A
// namespace that is not known has only the label of its name.
func (r reader) NamespaceLabels(ctx context.Context, name string) (labels.Set, error) {
	own := labels.Set{corev1.LabelMetadataName: name}
	namespace, err := r.Namespace(ctx, name)
	if namespace != nil {
		return labels.Merge(namespace.Labels, own), nil
	}
	return own, err
}

// Namespace returns nil for one that is not known.
func (r reader) Namespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	namespace, err := r.source.get(ctx, namespaceFact, name)
	switch {
	case err == nil:
		return namespace.(*corev1.Namespace), nil
	case isAbsent(err) || errors.Is(err, answer.ErrNotChecked):
		return nil, nil
	}
	return nil, fmt.Errorf("reading the namespace: %w", err)
}
