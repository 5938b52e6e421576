package engine

import (
	"context"
	"slices"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// A sync applies its objects in any order, so a GitOps account is spared what another of
// them could mend. A sync cannot change the nodes. So a fault that is found again with
// nothing known but the manifest and the nodes is one that no order would help.

func markingUnmendable(validate Stage) Stage {
	return func(ctx context.Context, review *Review) error {
		err := validate(ctx, review)
		if review.kind.OnNodesAlone == nil || review.recalls || !slices.ContainsFunc(review.Findings, review.awaitsSync) {
			return err
		}
		alone := review.Fresh()
		_ = review.kind.OnNodesAlone(ctx, alone) // what it does not find stays spared
		for i, f := range review.Findings {
			review.Findings[i].Unmendable = review.awaitsSync(f) && slices.ContainsFunc(alone.Findings, func(again finding.Finding) bool {
				return again.Rule == f.Rule && again.Path == f.Path && !again.Advisory
			})
		}
		return err
	}
}

func (r *Review) awaitsSync(f finding.Finding) bool {
	return r.Policy.IsGitOps(r.User) && r.Policy.Spares(f, r.namespaceLabels, r.User)
}
