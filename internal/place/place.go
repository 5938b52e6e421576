// Package place judges whether the pods of a workload will be bound to nodes, and started there: by their
// selectors, taints, resources, ports, volumes, DRA claims and NUMA zones. Data that is missing or
// unreadable is unknown, and never denies. The manual calls this stage, and the one before, fit.
package place

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Result is what the scheduler makes of a workload.
type Result struct {
	Findings []finding.Finding
	// Fleet is the workload's target, or else the whole cluster. It has no nodes where those are not known.
	Fleet *hardware.Fleet
}

// checker is one call of [Check].
type checker struct {
	*workload.Workload
	workload.Report
	ctx     context.Context
	cluster cluster.Hardware

	fleet *hardware.Fleet
	// groups are the placement's. A workload that may go anywhere has one, which is the whole cluster.
	groups [][]*corev1.Node
	// occupants is nil while what is in use is not judged.
	occupants hardware.Occupants
}

// Check takes the ways in which a queue could admit the workload, the likeliest first.
func Check(ctx context.Context, on cluster.Hardware, w *workload.Workload, choices [][]workload.QueuedPodSet) (Result, error) {
	c := &checker{Workload: w, ctx: ctx, cluster: on, fleet: w.Placement.Target, groups: w.Placement.Groups}
	var err error
	if w.Placement.IsAnywhere() {
		err = c.useWholeCluster()
	}
	numa := on.NUMA(ctx)
	c.checkSchedulers(numa)
	if len(c.groups) > 0 && !c.fleet.MadeUp {
		c.checkNodes(choices, numa)
	}
	return Result{Findings: workload.InPlaceOf(c.Findings, finding.FitDevices), Fleet: c.fleet}, err
}

func (c *checker) useWholeCluster() error {
	c.fleet = &hardware.Fleet{}
	switch all, err := c.cluster.AllNodes(c.ctx); {
	case apierrors.IsForbidden(err):
		c.Add(finding.NotChecked("fit on the cluster's nodes (no permission to list them)"))
	case errors.Is(err, answer.ErrNotChecked):
		c.Add(finding.NotChecked("fit on the cluster's nodes"))
	case err != nil:
		return err
	case len(all.Nodes) == 0:
		c.Add(finding.New(finding.FitNodeCount, c.Path, "the cluster has no nodes, so the pods would wait; add some").AsNotNow())
	default:
		c.fleet, c.groups = all, [][]*corev1.Node{all.Nodes}
	}
	return nil
}
