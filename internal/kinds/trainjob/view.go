package trainjob

import (
	"context"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// view takes the facts from the GPU nodes that the training pods' nodeSelector allows, since a TrainJob has no target.
func view(cluster Cluster) engine.Views {
	return engine.OneView(func(ctx context.Context, req engine.Request) (custom.View, error) {
		s := read(ctx, cluster, req)
		view := custom.View{Object: req.Object, WorkloadKind: trainer.JobKind.Kind}
		s.AddTo(&view)

		var target fleet.Target
		for _, pod := range s.Pods {
			if pod.Trains {
				target.NodeSelector = pod.Spec.NodeSelector
			}
		}
		nodes, err := cluster.Fleet(ctx, target, "", false)
		nodes.AddTo(&view)
		if err != nil {
			view.FactsGap = custom.Gap{Cause: custom.Unanswered, Why: err.Error()}
		}
		return view, nil
	})
}
