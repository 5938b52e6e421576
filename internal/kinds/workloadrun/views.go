package workloadrun

import (
	"context"
	"iter"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/kinds/parent"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/workflow"
)

// views are those of the run's Workflow, as the known release would make it, with the run as their object.
func views(cluster Cluster) engine.Views {
	return func(ctx context.Context, req engine.Request) iter.Seq2[custom.View, error] {
		return func(yield func(custom.View, error) bool) {
			s := &subject{Parent: parent.Of(req)}
			if err := s.Prepare(ctx, cluster, &s.spec); err != nil {
				yield(custom.View{}, err)
				return
			}
			made := engine.Request{Object: s.draft(true).manifest(), Namespace: req.Namespace}
			for view, err := range workflow.Views(cluster)(ctx, made) {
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
}

// checkRulesOfWorkflows matters because the controller retries a refused Workflow for ever.
func checkRulesOfWorkflows(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		if len(review.Policy.Custom(nvcre.WorkflowKind.Kind)) > 0 {
			review.WarnOfChild(ctx, s.draft(true).manifest(), workflow.Views(cluster))
		}
		return nil
	}
}
