package adapters_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// halfBlind is a cluster that answers every dry-run, and cannot tell one thing.
type halfBlind struct {
	*cluster.Offline
	nodesErr, podsErr error
}

func (halfBlind) Admit(_ context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	return object, nil
}

func (c halfBlind) List(context.Context, schema.GroupKind, string) ([]map[string]any, error) {
	return nil, nil
}

func (c halfBlind) AllNodes(ctx context.Context) (*hardware.Fleet, error) {
	nodes, err := c.Inventory(ctx)
	return hardware.WholeCluster(nodes), cmp.Or(c.nodesErr, err)
}

type noPods struct{}

func (noPods) On(string) []hardware.Occupant { return nil }
func (noPods) NodesWithAvoidances() []string { return nil }

func (c halfBlind) Occupants(context.Context) (hardware.Occupants, error) {
	return noPods{}, c.podsErr
}

func TestAWebhookSaysWhatItDidNotCheck(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "nodes"}, "", errors.New("no right"))
	for name, c := range map[string]struct {
		nodesErr, podsErr error
		says              string
	}{
		"all is known":             {},
		"the nodes are forbidden":  {nodesErr: forbidden, says: "could not check fit on the cluster's nodes (no permission to list them)"},
		"the pods are not in sync": {podsErr: errors.New("not in sync"), says: "could not check what is in use on the nodes now (not in sync)"},
		"the pods are withheld":    {podsErr: answer.ErrWithheld},
	} {
		t.Run(name, func(t *testing.T) {
			e := offline.Engine(t, halfBlind{Offline: offline.OnAWS(t, Runtime(t)), nodesErr: c.nodesErr, podsErr: c.podsErr}, "")
			e.WarnsOfUnchecked = true
			verdict, err := e.Validate(t.Context(), workload.Request{Object: TrainJob(t), Namespace: "team"})
			NoError(t, err)
			if c.says == "" {
				Equal(t, "rulings", []string{}, offline.Rulings(verdict))
				return
			}
			Equal(t, "rulings", []string{"preflight.unverified spec (advisory)"}, offline.Rulings(verdict))
			Contains(t, verdict.Rulings[0].Text, c.says)
		})
	}
}
