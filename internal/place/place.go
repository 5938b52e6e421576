// Package place judges whether the pods of a workload will be bound to nodes, and started there: by their
// selectors, taints, resources, ports, volumes, DRA claims and NUMA zones. Data that is missing or
// unreadable is unknown, and never denies. The manual calls this stage, and the one before, fit.
package place

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Result is what the scheduler makes of a workload.
type Result struct {
	Findings []finding.Finding
	// Fleet is the workload's target, or else the whole cluster. It has no nodes where those are not known.
	Fleet *hardware.Fleet
	// Scales says that the pods start once a pool has grown.
	Scales bool
}

// checker is one call of [Check].
type checker struct {
	*workload.Workload
	workload.Report
	ctx      context.Context
	cluster  Site
	turn     workload.Turn
	admitted []workload.AdmittedPodSet

	fleet *hardware.Fleet
	// groups are the placement's. A workload that may go anywhere has one, which is the whole cluster.
	groups [][]*corev1.Node
	// growth reads the pools when they are first needed. knowsNodes is false where those are all that is known.
	growth             func() pools.Growth
	knowsNodes, scales bool
	// occupants is nil while what is in use is not judged.
	occupants hardware.Occupants
	// listed has the kinds that have been listed, however many pods ask.
	listed map[schema.GroupKind]listing
	// byName has the nodes of the fleet, once one has been looked up.
	byName map[string]*corev1.Node
}

// Site is where a workload is to run.
type Site struct {
	cluster.Hardware
	// Declared is nil unless the policy says which nodes can come.
	Declared *hardware.Declared
}

// Check takes the pods as they are admitted with the first choice of their queue.
func Check(ctx context.Context, on Site, w *workload.Workload, turn workload.Turn, admitted []workload.AdmittedPodSet) (Result, error) {
	if turn.RunsElsewhere {
		return Result{}, nil
	}
	c, err := newChecker(ctx, on, w, turn, admitted)
	numa := on.NUMA(ctx)
	c.checkSchedulers(numa)
	if len(c.groups) > 0 && !c.fleet.MadeUp {
		c.checkNodes(numa)
	}
	found := workload.UnknownIf(c.Findings, turn.MayRunElsewhere)
	return Result{Findings: workload.InPlaceOf(found, finding.FitDevices), Fleet: c.fleet, Scales: c.scales}, err
}

// ReadAhead asks for the nodes that [Check] will, of a view that remembers its answers.
func ReadAhead(ctx context.Context, remembering cluster.Hardware, w *workload.Workload) {
	if w.Placement.IsAnywhere() {
		_, _ = remembering.AllNodes(ctx)
	}
}

func newChecker(ctx context.Context, on Site, w *workload.Workload, turn workload.Turn, admitted []workload.AdmittedPodSet) (c *checker, err error) {
	c = &checker{
		Workload: w, ctx: ctx, cluster: on, turn: turn, admitted: admitted,
		listed: map[schema.GroupKind]listing{}, fleet: w.Placement.Target, groups: w.Placement.Groups, knowsNodes: true,
	}
	c.growth = sync.OnceValue(func() pools.Growth { return pools.Read(ctx, on.Hardware, c.fleet, on.Declared) })
	if w.Placement.IsAnywhere() {
		err = c.useWholeCluster()
	}
	return c, err
}

func (c *checker) useWholeCluster() error {
	c.fleet = hardware.WholeCluster(fleet.Inventory{})
	switch all, err := c.cluster.AllNodes(c.ctx); {
	case apierrors.IsForbidden(err):
		c.Add(finding.NotChecked("fit on the cluster's nodes (no permission to list them)"))
	case errors.Is(err, answer.ErrNotChecked):
		c.Add(finding.NotChecked("fit on the cluster's nodes"))
		if declared := c.cluster.Declared; declared != nil && len(declared.Pools) > 0 {
			c.groups, c.knowsNodes = [][]*corev1.Node{nil}, false
		}
	case err != nil:
		return err
	default:
		c.fleet, c.groups = all, [][]*corev1.Node{all.Nodes}
	}
	return nil
}

type listing struct {
	objects []map[string]any
	err     error
}

// list reads a cluster-scoped kind once.
func (c *checker) list(kind schema.GroupKind) ([]map[string]any, error) {
	all, isListed := c.listed[kind]
	if !isListed {
		all.objects, all.err = c.cluster.List(c.ctx, kind, "")
		c.listed[kind] = all
	}
	return all.objects, all.err
}
