package kinds

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// nodesAlone is a cluster in the middle of a sync: any object may still come or change, and so may the agents on its nodes.
type nodesAlone struct{ Cluster }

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

func (c nodesAlone) AllNodes(ctx context.Context) (*fit.Fleet, error) {
	nodes, err := c.Cluster.AllNodes(ctx)
	return nodes.AwaitingAgents(), err
}

func (c nodesAlone) Fleet(ctx context.Context, target fleet.Target, topologyKey string, _ bool) (*fit.Fleet, error) {
	nodes, err := c.Cluster.Fleet(ctx, target, topologyKey, false)
	return nodes.AwaitingAgents(), err
}
