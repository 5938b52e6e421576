package place_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// slowDryRuns answers no dry-run before the last of Kueue's objects has been read.
type slowDryRuns struct {
	occupied
	flavorIsRead chan struct{}

	mutex sync.Mutex
	reads map[string]int
}

func (*slowDryRuns) IsRemote() bool { return true }

func (c *slowDryRuns) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if strings.HasPrefix(kind.Group, "kueue.") {
		c.reads[kind.Kind]++
	}
	if kind.Kind == "ResourceFlavor" && c.reads[kind.Kind] == 1 {
		close(c.flavorIsRead)
	}
	return c.occupied.Get(ctx, kind, namespace, name)
}

func (c *slowDryRuns) DryRun(ctx context.Context, object *unstructured.Unstructured) ([]string, error) {
	select {
	case <-c.flavorIsRead:
		return c.occupied.DryRun(ctx, object)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestKueueIsReadOnceAndBesideTheDryRuns(t *testing.T) {
	const kueue = "{apiVersion: kueue.x-k8s.io/v1beta2, "
	queued := fitCase{given: []string{
		kueue + "kind: LocalQueue, metadata: {name: default}, spec: {clusterQueue: all}}",
		kueue + `kind: ClusterQueue, metadata: {name: all}, spec: {namespaceSelector: {},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: any, resources: [{name: nvidia.com/gpu, nominalQuota: 1}]}]}]}}`,
		kueue + "kind: ResourceFlavor, metadata: {name: any}}",
	}}
	on := &slowDryRuns{occupied: queued.cluster(t), flavorIsRead: make(chan struct{}), reads: map[string]int{}}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	workflow := Workflow(t, "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8")
	verdict, err := offline.Engine(t, on, "").Validate(ctx, workload.Request{Object: workflow, Namespace: "team"})
	NoError(t, err)
	Equal(t, "findings", []string{"fit.queue $job.workloadMetadata.labels[kueue.x-k8s.io/queue-name]"}, offline.Rulings(verdict))
	Equal(t, "reads", map[string]int{"LocalQueue": 1, "ClusterQueue": 1, "ResourceFlavor": 1}, on.reads)
}
