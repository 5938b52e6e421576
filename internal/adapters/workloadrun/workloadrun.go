// Package workloadrun is the adapter of WorkloadRuns. It judges one by its own faults, and by the Workflow that the
// controller makes of it. A finding about that Workflow points at the field of the run that causes it.
package workloadrun

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = parent.SpecPath

// subject is a WorkloadRun, and a typed view of its spec.
type subject struct {
	*parent.Parent
	spec nvcre.WorkloadRunSpec
}

// Adapter is that of WorkloadRuns.
type Adapter struct{}

// Expand returns the run's own faults, and the expansion of its Workflow.
func (Adapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	s := &subject{}
	var found []finding.Finding
	s.Parent, found = parent.Read(req, &s.spec)
	if s.Parent == nil {
		return workload.Found(found...), nil
	}
	unbuildable := checkBuildable(s)
	ofTarget, nodesErr := s.FindNodes(ctx, on)
	found = slices.Concat(found, unbuildable, checkThresholds(s), checkIgnoredSettings(s), ofTarget)
	if workload.IsPastLimit(found) {
		return workload.Found(found...), nodesErr
	}

	// Where no Workflow comes to be, the guards are still heard.
	adapter := workflow.Adapter{SpecOnly: s.Nodes == nil || slices.ContainsFunc(unbuildable, finding.Finding.MayDeny), MeasurementsPath: specPath}
	ofWorkflow, err := s.expandWorkflow(ctx, on, req, adapter)
	return workload.Expansion{
		Findings: slices.Concat(found, s.CheckFabric(s.spec.Fabric, s.GPUsPerNode(s.spec.GPUsPerNode)), checkProcessCount(s)),
		Parts:    []workload.Expansion{ofWorkflow.Translated(withoutExplainedBy(found)), s.ExpandNeeds(ctx, on, req.Settings, s.needs())},
	}, errors.Join(nodesErr, err)
}

func (s *subject) needs() parent.Needs {
	needs := parent.Needs{Workflows: []parent.Child{{Name: s.Name, Path: parent.NamePath}}}
	needs.AddPullSecrets(s.spec.ImagePullSecrets, specPath.Child("imagePullSecrets"))
	if s.hasInlineConfig() {
		needs.Dependencies = append(needs.Dependencies, schema.GroupResource{Resource: "configmaps"})
	}
	if s.spec.Checkpoint != nil {
		needs.Dependencies = append(needs.Dependencies, schema.GroupResource{Resource: "persistentvolumeclaims"})
	}
	return needs
}

func (s *subject) isMPI() bool { return s.spec.Framework.MPI != nil }

func (s *subject) hasInlineConfig() bool {
	return len(ptr.Deref(s.spec.Config, nvcre.RunConfig{}).Inline) > 0
}

func (s *subject) checkpointClaim() string { return s.Name + "-checkpoint-pvc" }
