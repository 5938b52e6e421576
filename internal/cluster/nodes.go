package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/fit"
	"github.com/gantry-admission/gantry/internal/reapply"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

var (
	nodeKind      = corev1.SchemeGroupVersion.WithKind("Node")
	sliceKind     = resourcev1.SchemeGroupVersion.WithKind("ResourceSlice")
	topologyKind  = schema.GroupVersionKind{Group: "topology.node.k8s.io", Version: "v1alpha2", Kind: "NodeResourceTopology"}
	schedulerKind = schema.GroupVersionKind{Group: "nodetopology.openshift.io", Version: "v1", Kind: "NUMAResourcesScheduler"}
)

// recheckLimit bounds the nodes that are read from the API server after the cache had none.
const recheckLimit = 100

// Fleet returns the nodes of a target. The result is shared by all Workflows
// with that target until a node or a ResourceSlice changes.
func (l *Live) Fleet(ctx context.Context, target fleet.Target, topologyKey string) (*fit.Fleet, error) {
	source := l.inventorySource(ctx)
	found, err := derive(l, "fleet "+reapply.Digest([]any{target, topologyKey}), source.version, func() (*fit.Fleet, error) {
		inventory, err := derive(l, "inventory", source.version, func() (inventory, error) { return source.read(ctx) })
		if err != nil {
			return nil, err
		}
		return inventory.fleet(target, topologyKey), nil
	})
	if err != nil || len(found.Nodes) > 0 || source.nodes == l.client {
		return found, err
	}

	// Finding no node fixes the resolve mode for good, so ask again in case one was added a moment ago.
	selector := client.MatchingLabels{fleet.LabelGPUPresent: "true"}
	maps.Copy(selector, target.NodeSelector)
	source.nodes = l.client
	if fresh, err := source.read(ctx, selector, client.Limit(recheckLimit)); err == nil && !fresh.partial {
		if again := fresh.fleet(target, topologyKey); len(again.Nodes) > 0 {
			return again, nil
		}
	}
	return found, nil
}

// NodesVersion changes whenever something that a Workflow is judged by changes on a node.
func (l *Live) NodesVersion(ctx context.Context) string { return l.inventorySource(ctx).version }

// Inventory returns all nodes and ResourceSlices.
func (l *Live) Inventory(ctx context.Context) (fleet.Inventory, error) {
	read, err := l.inventorySource(ctx).read(ctx)
	return read.Inventory, err
}

type inventory struct {
	fleet.Inventory
	slicesErr error
	partial   bool
}

func (inv inventory) fleet(target fleet.Target, topologyKey string) *fit.Fleet {
	found := fit.NewFleet(inv.Select(target, topologyKey), inv.Inventory)
	found.SlicesErr = inv.slicesErr
	return found
}

type inventorySource struct {
	nodes, slices client.Reader
	slicesErr     error // set where slices is nil
	version       string
}

func (l *Live) inventorySource(ctx context.Context) (s inventorySource) {
	s.nodes, s.version = l.reader(ctx, nodeKind, &corev1.Node{})
	sliceVersion := ""
	if _, s.slicesErr = l.optionalMapping(ctx, sliceKind); s.slicesErr == nil {
		s.slices, sliceVersion = l.reader(ctx, sliceKind, &resourcev1.ResourceSlice{})
	} else if isAbsent(s.slicesErr) {
		sliceVersion = "absent"
	}
	if s.version == "" || sliceVersion == "" {
		s.version = ""
	} else {
		s.version += "/" + sliceVersion
	}
	return s
}

func (s inventorySource) read(ctx context.Context, nodeOptions ...client.ListOption) (inv inventory, _ error) {
	var nodes corev1.NodeList
	if err := s.nodes.List(ctx, &nodes, nodeOptions...); err != nil {
		return inv, fmt.Errorf("listing the nodes: %w", err)
	}
	inv.partial = len(nodeOptions) > 0 && nodes.Continue != ""
	for i := range nodes.Items {
		inv.Nodes = append(inv.Nodes, &nodes.Items[i])
	}

	var slices resourcev1.ResourceSliceList
	err := s.slicesErr
	if err == nil {
		err = s.slices.List(ctx, &slices)
	}
	for i := range slices.Items {
		inv.Slices = append(inv.Slices, &slices.Items[i])
	}
	inv.SlicesUnknown = err != nil && !isAbsent(err)
	if inv.SlicesUnknown && !apierrors.IsForbidden(err) {
		inv.slicesErr = fmt.Errorf("listing the ResourceSlices: %w", err)
	}
	return inv, nil
}

// NUMA returns what is known about alignment, which may be nothing.
func (l *Live) NUMA(ctx context.Context) fit.NUMA {
	var numa fit.NUMA
	if _, err := l.optionalMapping(ctx, topologyKind); err == nil {
		reader, version := l.reader(ctx, topologyKind, NewObject(topologyKind))
		numa.Topologies, _ = derive(l, "topologies", version, func() (map[string]*fit.Topology, error) {
			list := NewList(topologyKind)
			err := reader.List(ctx, list)
			topologies := make(map[string]*fit.Topology, len(list.Items))
			for _, item := range list.Items {
				topologies[item.GetName()] = fit.ReadTopology(item.Object)
			}
			return topologies, err
		})
	}
	numa.Scheduler = l.Scheduler(ctx)
	return numa
}

// Scheduler returns the state of the NUMA scheduler, or nil where that is not known.
func (l *Live) Scheduler(ctx context.Context) *fit.Scheduler {
	if _, err := l.optionalMapping(ctx, schedulerKind); err != nil {
		return nil
	}
	object := NewObject(schedulerKind)
	reader, _ := l.reader(ctx, schedulerKind, object)
	switch err := reader.Get(ctx, client.ObjectKey{Name: fit.SchedulerObject}, object); {
	case err == nil:
		return fit.ReadScheduler(object.Object)
	case apierrors.IsNotFound(err):
		return fit.NoScheduler()
	}
	return nil
}

// Warm starts every informer whose kind is served, so that no request waits for
// one. Its error says that the nodes are not in sync yet.
func (l *Live) Warm(ctx context.Context) error {
	l.inventorySource(ctx)
	for _, gvk := range []schema.GroupVersionKind{crdKind, topologyKind, schedulerKind, TemplateKinds[0], TemplateKinds[1]} {
		if _, err := l.optionalMapping(ctx, gvk); err == nil {
			l.reader(ctx, gvk, NewObject(gvk))
		}
	}
	if _, version := l.reader(ctx, nodeKind, &corev1.Node{}); version == "" {
		return errors.New("the node cache is not in sync yet")
	}
	_, err := l.WorkflowSchema(ctx)
	return err
}
