// Package workloadrun judges WorkloadRuns: by their own faults, and by the Workflow that the
// controller makes of each. A finding about that Workflow points at the field of the run that causes it.
package workloadrun

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/kinds/parent"
	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = parent.SpecPath

// Cluster is all that the checks of a WorkloadRun ask.
type Cluster interface {
	workflow.Cluster
	parent.Cluster
}

// subject is a WorkloadRun, and a typed view of its spec.
type subject struct {
	*parent.Parent
	spec nvcre.WorkloadRunSpec
}

// Kind returns how WorkloadRuns are judged on a cluster.
func Kind(cluster Cluster) engine.Kind {
	checks := []engine.Check[*subject]{
		{Run: engine.Pure(checkBuildable), Reports: parent.Rules},
		{Run: engine.Pure(checkThresholds)},
		{Run: engine.Pure(checkIgnoredSettings)},
		{Run: findNodes(cluster)},
		{Run: checkWorkflow(cluster)},
		{Run: checkRulesOfWorkflows(cluster)},
		{Run: engine.Pure(checkFabric)},
		{Run: engine.Pure(checkProcessCount)},
		{Run: checkNeeds(cluster)},
	}
	validate := func(ctx context.Context, review *engine.Review) error {
		s := &subject{}
		s.Parent = parent.Read(review, &s.spec)
		if s.Parent == nil {
			return nil
		}
		return engine.RunChecks(ctx, review, s, checks)
	}
	return engine.Kind{Family: parent.Family, Rules: engine.RulesOf(checks), Validate: validate, Views: views(cluster), WorkflowShares: parent.WorkflowShares}
}

func findNodes(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		found, err := s.FindNodes(ctx, cluster)
		review.Add(found...)
		return err
	}
}

func checkFabric(s *subject) []finding.Finding {
	return s.CheckFabric(s.spec.Fabric, s.GPUsPerNode(s.spec.GPUsPerNode))
}

func checkNeeds(cluster Cluster) engine.CheckFunc[*subject] {
	return func(ctx context.Context, review *engine.Review, s *subject) error {
		needs := parent.Needs{Workflows: []parent.Child{{Name: s.Name, Path: parent.NamePath}}}
		needs.AddPullSecrets(s.spec.ImagePullSecrets, specPath.Child("imagePullSecrets"))
		if s.hasInlineConfig() {
			needs.Dependencies = append(needs.Dependencies, schema.GroupResource{Resource: "configmaps"})
		}
		if checkpoint := s.spec.Checkpoint; checkpoint != nil {
			needs.Dependencies = append(needs.Dependencies, schema.GroupResource{Resource: "persistentvolumeclaims"})
			if checkpoint.StorageClassName == nil {
				needs.DefaultStorage = specPath.Child("checkpoint", "storageClassName")
			}
		}
		s.CheckNeeds(ctx, review, cluster, needs)
		return nil
	}
}

func (s *subject) isMPI() bool { return s.spec.Framework.MPI != nil }

func (s *subject) hasInlineConfig() bool {
	return len(ptr.Deref(s.spec.Config, nvcre.RunConfig{}).Inline) > 0
}

func (s *subject) checkpointClaim() string { return s.Name + "-checkpoint-pvc" }
