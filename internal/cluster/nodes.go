package cluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

var (
	nodeKind  = corev1.SchemeGroupVersion.WithKind("Node")
	sliceKind = resourcev1.SchemeGroupVersion.WithKind("ResourceSlice")
)

// maxTargets is how many selections are kept. Each is as large as a list of the cluster's nodes.
const maxTargets = 32

// selected is a target's nodes, and where they come from.
type selected struct {
	*fit.Fleet
	from inventory
	// reread is nil unless they are from the cache, and few enough to be read again.
	reread labels.Selector
	// labelled are the cached nodes that reread matches, in the order of their names.
	labelled []*corev1.Node
}

// selectNodes shares its result among all Workflows with that target, until a node or a ResourceSlice changes.
func (l *Live) selectNodes(ctx context.Context, target fleet.Target, topologyKey string) (selected, error) {
	source := l.inventorySource(ctx)
	inv, err := derive(l.derived, "inventory", source.version, func() (inventory, error) { return source.read(ctx) })
	if err != nil {
		return selected{}, err
	}
	return derive(inv.targets, reapply.Digest([]any{target, topologyKey}), forGood, func() (selected, error) {
		found := selected{Fleet: inv.fleet(target, topologyKey), from: inv}
		if source.nodes != l.client {
			found.planReread(target)
		}
		return found, nil
	})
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
	// targets goes with the inventory, so that no selection keeps old nodes alive.
	targets *memo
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

func (s inventorySource) read(ctx context.Context) (inv inventory, _ error) {
	var nodes corev1.NodeList
	if err := s.nodes.List(ctx, &nodes); err != nil {
		return inv, fmt.Errorf("listing the nodes: %w", err)
	}
	inv.targets = newMemo(maxTargets)
	for i := range nodes.Items {
		inv.Nodes = append(inv.Nodes, &nodes.Items[i])
	}

	var list resourcev1.ResourceSliceList
	err := s.slicesErr
	if err == nil {
		err = s.slices.List(ctx, &list)
	}
	for i := range list.Items {
		inv.Slices = append(inv.Slices, &list.Items[i])
	}
	inv.SlicesUnknown = err != nil && !isAbsent(err)
	if inv.SlicesUnknown && !apierrors.IsForbidden(err) {
		inv.slicesErr = fmt.Errorf("listing the ResourceSlices: %w", err)
	}
	return inv, nil
}
