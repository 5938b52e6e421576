package cluster

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/run/fit"
)

var (
	topologyKind  = schema.GroupVersionKind{Group: "topology.node.k8s.io", Version: "v1alpha2", Kind: "NodeResourceTopology"}
	schedulerKind = schema.GroupVersionKind{Group: "nodetopology.openshift.io", Version: "v1", Kind: "NUMAResourcesScheduler"}
)

// NUMA returns what is known about alignment, which may be nothing.
func (l *Live) NUMA(ctx context.Context) fit.NUMA {
	var numa fit.NUMA
	if _, err := l.optionalMapping(ctx, topologyKind); err == nil {
		reader, version := l.reader(ctx, topologyKind, NewObject(topologyKind))
		numa.Topologies, _ = derive(l.derived, "topologies", version, func() (map[string]*fit.Topology, error) {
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
