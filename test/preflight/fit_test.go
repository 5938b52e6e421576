package preflight

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func gpus(n int) string {
	return fmt.Sprintf("$trainer.resourcesPerNode.limits[nvidia.com/gpu]: %d", n)
}

const gpuLimit = "$trainer.resourcesPerNode.limits.nvidia.com/gpu"

// settle waits for the caches to have seen a change to the nodes.
func settle(t *testing.T, u *harness.User, w map[string]any, want ...string) *harness.Answer {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("the findings are ", want), func() bool {
		return slices.Equal(slices.Sorted(slices.Values(Places(u.Tries(w).Findings()))), slices.Sorted(slices.Values(want)))
	})
	return u.Tries(w).Has(want...)
}

func TestNodesOfOneProductWithDifferentGPUCounts(t *testing.T) {
	u := user(t)
	NoError(t, env.AddPool(context.Background(), sandbox.Pool{Name: "uneven", Platform: "aws", Architecture: "h100", Nodes: 4, GPUs: 2}))
	for _, name := range []string{"uneven-0", "uneven-1"} {
		u.Patches(Object(t, "{apiVersion: v1, kind: Node, metadata: {name: "+name+"}}"),
			`metadata: {annotations: {KubeDevice/DeviceInfo: '{"allocatable":{"nvidia.com/gpu":9,"resource/group/gpu/a/cards":1}}'}}`).OK()
	}
	on := harness.On("uneven")
	settle(t, u, workflow(t, on, gpus(2), "$trainer.numNodes: 4"), "fit.node-count "+gpuLimit+" (advisory)").Says(`"uneven-0", "uneven-1" have 1 each`)
	u.Tries(workflow(t, on, gpus(2), "$trainer.numNodes: 2", "spec.orchestration.placement: Unpinned")).Has()
	u.Tries(workflow(t, on, gpus(3))).Has("fit.gpus " + gpuLimit).Says("2 (2 nodes) or 1 (2 nodes)")
	u.As(harness.Controller).Tries(workflow(t, on, gpus(3))).Has("fit.gpus " + gpuLimit + " (advisory)")
}

// addZonedNode adds a pool of one node, with two zones of 4 GPUs of which 2 are free.
func addZonedNode(t *testing.T, u *harness.User, pool string) {
	NoError(t, env.AddPool(context.Background(), sandbox.Pool{Name: pool, Platform: "onprem", Architecture: "h100", Nodes: 1, GPUs: 8}))
	const zone = "type: Node, resources: [{name: nvidia.com/gpu, capacity: 4, allocatable: 4, available: 2}]"
	u.Creates(Object(t, `{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, metadata: {name: `+pool+`-0},
  attributes: [{name: topologyManagerPolicy, value: single-numa-node}], zones: [{name: node-0, `+zone+"}, {name: node-1, "+zone+"}]}")).OK()
}

func TestNUMA(t *testing.T) {
	u, on := user(t), harness.On("numa")
	addZonedNode(t, u, "numa")
	u.Tries(workflow(t, gpus(5))).Has() // the aws nodes publish no zones
	settle(t, u, workflow(t, on, gpus(5)), "fit.numa "+gpuLimit).Says("5 nvidia.com/gpu against zones of 4 and 4", "TopologyAffinityError")
	u.Tries(workflow(t, on, gpus(3))).Has("fit.busy " + gpuLimit + " (advisory)")

	named := workflow(t, on, gpus(2), "$pod.schedulerName: topo-aware-scheduler")
	u.Tries(named).Has("fit.scheduler $pod.schedulerName (advisory)")
	scheduler := u.Creates(Object(t, "{apiVersion: nodetopology.openshift.io/v1, kind: NUMAResourcesScheduler, metadata: {name: numaresourcesscheduler}, spec: {imageSpec: a}}")).OK().Object
	defer u.Deletes(scheduler)
	NoError(t, u.Status().Update(context.Background(), u.Own(Edit(t, scheduler, `status: {schedulerName: topo-aware-scheduler,
  conditions: [{type: Available, status: "True", reason: AsExpected, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}`))))
	settle(t, u, named)
}
