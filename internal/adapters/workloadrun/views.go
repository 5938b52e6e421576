package workloadrun

import (
	"context"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Views are those of the run's Workflow, as the known release would make it, with the run as their object.
func (Adapter) Views(ctx context.Context, on cluster.View, req workload.Request) engine.Views {
	s := &subject{Parent: parent.Of(req)}
	if err := s.Prepare(ctx, on, &s.spec); err != nil {
		return engine.OneView(custom.View{}, err)
	}
	made := workload.Request{Object: s.draft(true).manifest(), Namespace: req.Namespace, Settings: req.Settings}
	return func(yield func(custom.View, error) bool) {
		for view, err := range (workflow.Adapter{}).Views(ctx, on, made) {
			view.Object = req.Object
			if s.spec.GPUsPerNode == nil && !s.KnowsHardware() {
				view.GPUs, view.RunGap = nil, view.RunGap.Or(s.Nodes.Gap())
			}
			if !yield(view, err) {
				return
			}
		}
	}
}

// MakeChild returns the Workflow that the known release would make.
func (Adapter) MakeChild(ctx context.Context, on cluster.View, req workload.Request) map[string]any {
	s := &subject{}
	s.Parent, _ = parent.Read(req, &s.spec) // Expand reports what is wrong
	if s.Parent == nil {
		return nil
	}
	_, _ = s.FindNodes(ctx, on) // without nodes it has the defaults of any hardware
	return s.draft(true).manifest()
}
