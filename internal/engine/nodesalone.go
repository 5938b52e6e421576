package engine

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/place"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// A sync applies its objects in any order, so a GitOps account is spared what another of
// them could mend. A sync cannot change the nodes. So a fault that is found again with
// nothing known but the manifest and the nodes is one that no order would help.

func (r *review) markUnmendable(ctx context.Context, faults []fault) {
	awaitsSync := func(f fault) bool { return r.policy.Spares(r.caseOf(f)) }
	if !r.kind.ReadsNodes || r.isOfMetadata || !r.policy.IsGitOps(r.User) || !slices.ContainsFunc(faults, awaitsSync) {
		return
	}
	alone := *r
	alone.cluster = nodesAlone{View: r.cluster}
	// What is not found again stays spared, so errors do no harm.
	expansion, _ := r.adapter.Expand(ctx, alone.cluster, r.Request)
	foundAlone, _ := alone.judge(ctx, expansion)
	for i, f := range faults {
		isFoundAgain := func(again finding.Finding) bool {
			return again.Rule == f.Rule && again.Path == f.Path && again.MayDeny()
		}
		faults[i].isUnmendable = awaitsSync(f) && slices.ContainsFunc(foundAlone, isFoundAgain)
	}
}

// deniesOnTheseNodes takes a fault of the nodes for one that no sync could mend.
func (r *review) deniesOnTheseNodes(f finding.Finding) bool {
	return r.denies(fault{Finding: f, isUnmendable: place.Rules.Find(f.Rule).ID != ""})
}

// nodesAlone is a cluster in the middle of a sync: any object may still come or change, and so may the agents on its nodes.
type nodesAlone struct{ cluster.View }

func (nodesAlone) IsRemote() bool { return false }

func (nodesAlone) Get(context.Context, schema.GroupKind, string, string) (map[string]any, error) {
	return nil, answer.ErrNotChecked
}

func (nodesAlone) List(context.Context, schema.GroupKind, string) ([]map[string]any, error) {
	return nil, answer.ErrNotChecked
}

func (nodesAlone) DryRun(context.Context, *unstructured.Unstructured) ([]string, error) {
	return nil, answer.ErrNotChecked
}

func (nodesAlone) Admit(context.Context, *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return nil, answer.ErrNotChecked
}

func (c nodesAlone) AllNodes(ctx context.Context) (*hardware.Fleet, error) {
	nodes, err := c.View.AllNodes(ctx)
	return nodes.AwaitingAgents(), err
}

func (c nodesAlone) Fleet(ctx context.Context, target fleet.Target, topologyKey string, _ bool) (*hardware.Fleet, error) {
	nodes, err := c.View.Fleet(ctx, target, topologyKey, false)
	return nodes.AwaitingAgents(), err
}
