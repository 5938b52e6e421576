package place_test

// These need no cluster. test/start holds the same decisions against the real stack.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

const (
	gpuLimit = "$trainer.resourcesPerNode.limits.nvidia.com/gpu"
	unpinned = "spec.orchestration.placement: Unpinned"
)

// A case has two nodes of 8 GPUs, and a Workflow that asks for all of them.
type fitCase struct {
	// firstNode and bothNodes edit the nodes, and edits the Workflow.
	firstNode, bothNodes, edits []string
	// given are further objects, and running the pods on the first node.
	given, running []string
	want           string
}

// occupied is a cluster of files in which pods run.
type occupied struct {
	*cluster.Offline
	byNode map[string][]hardware.Occupant
}

func (o occupied) Occupants(context.Context) (hardware.Occupants, error) { return o, nil }

func (o occupied) On(node string) []hardware.Occupant { return hardware.AddUp(o.byNode[node]) }

func (o occupied) NodesWithAvoidances() []string { return slices.Collect(maps.Keys(o.byNode)) }

func (c fitCase) cluster(t *testing.T) occupied {
	node := func(name string) map[string]any {
		return Object(t, fmt.Sprintf(`{apiVersion: v1, kind: Node, status: {allocatable: {cpu: 64, memory: 512Gi, pods: 110, nvidia.com/gpu: 8}},
  metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100}}}`, name), c.bothNodes...)
	}
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": []any{Edit(t, node("a"), c.firstNode...), node("b")}}
	nodes, err := cluster.ReadNodes("-", strings.NewReader(YAML(t, list)))
	NoError(t, err)
	files := &cluster.Files{}
	for _, text := range c.given {
		files.Hold(&unstructured.Unstructured{Object: Object(t, text)})
	}
	on := occupied{Offline: cluster.NewOffline(nodes, files), byNode: map[string][]hardware.Occupant{}}
	for _, spec := range c.running {
		var pod corev1.Pod
		NoError(t, untyped.Convert(Object(t, spec), &pod.Spec))
		on.byNode["a"] = append(on.byNode["a"], hardware.NewOccupant(&pod))
	}
	return on
}

func runCases(t *testing.T, cases map[string]fitCase) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			workflow := Edit(t, Workflow(t, "$trainer.numNodes: 2", "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8"), c.edits...)
			got := offline.Validate(t, offline.Engine(t, c.cluster(t), ""), workload.Request{Object: workflow})
			Equal(t, "findings", c.want, strings.Join(got, "\n"))
		})
	}
}

func TestNodes(t *testing.T) {
	const (
		tainted  = "spec.taints: [{key: dedicated, effect: NoSchedule}]"
		fourGPUs = "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 4"
	)
	down := []string{"status.conditions: [{type: Ready, status: Unknown}]", "spec.taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}]"}
	runCases(t, map[string]fitCase{
		"all of their GPUs": {},
		"one more":          {edits: []string{"$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 9"}, want: "fit.gpus " + gpuLimit},
		"a third node":      {edits: []string{"$trainer.numNodes: 3"}, want: "fit.node-count $trainer.numNodes (advisory)"},
		"too much memory":   {edits: []string{"$trainer.resourcesPerNode.limits.memory: 1Ti"}, want: "fit.resources $trainer.resourcesPerNode.limits.memory"},
		"nodes that do not say what they have": {
			bothNodes: []string{"status: ~"}, edits: []string{"$trainer.resourcesPerNode.limits.memory: 1Ti"},
		},
		"hand-written nodes without a count of pods": {bothNodes: []string{"status.allocatable.pods: ~"}},
		"hand-written nodes without memory": {
			bothNodes: []string{"status.allocatable.memory: ~"}, edits: []string{"$trainer.resourcesPerNode.limits.memory: 1Ti"},
		},
		"hand-written nodes with too little of what they list": {
			bothNodes: []string{"status.allocatable.pods: ~"}, edits: []string{"$trainer.resourcesPerNode.limits.cpu: 65"},
			want: "fit.resources $trainer.resourcesPerNode.limits.cpu",
		},
		"nodes whose device plugin has not started": {bothNodes: []string{"status.allocatable[nvidia.com/gpu]: ~"}, want: "fit.gpus " + gpuLimit + " (advisory)"},
		"a claim of more GPUs than they have": {
			edits: []string{
				"$trainer.resourcesPerNode: ~", "$pod.resourceClaims: [{name: a, resourceClaimTemplateName: nine}]",
				`spec.dependencies[1]: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: nine},
  spec: {spec: {devices: {requests: [{name: gpus, exactly: {deviceClassName: gpu.nvidia.com, count: 9}}]}}}}`,
			},
			want: "fit.gpus spec.dependencies[1].spec.spec.devices.requests[0]",
		},
		"a taint, which a webhook may tolerate": {firstNode: []string{tainted}, want: "fit.placement $pod.tolerations (advisory)"},
		"both pods fit on the other node":       {firstNode: []string{tainted}, edits: []string{fourGPUs}},
		"a taint that an autoscaler takes off": {
			firstNode: []string{"spec.taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]"}, want: "fit.busy spec.orchestration.target (advisory)",
		},
		"which hides no certain fault":     {bothNodes: []string{tainted}, edits: []string{"$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 9"}, want: "fit.gpus " + gpuLimit},
		"a node that is down, and avoided": {firstNode: down, edits: []string{unpinned, fourGPUs}},
		"a node that is down, and tolerated": {
			firstNode: down, edits: []string{unpinned, fourGPUs, "$pod.tolerations: [{operator: Exists}]"}, want: "fit.busy spec.orchestration.target (advisory)",
		},
	})
}

func TestWhatIsInUse(t *testing.T) {
	const urgent = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 10"
	oneGPU := []string{"containers: [{resources: {requests: {nvidia.com/gpu: 1}}}]"}
	runCases(t, map[string]fitCase{
		"one GPU":                   {running: oneGPU, want: "fit.busy " + gpuLimit + " (advisory)"},
		"only CPUs":                 {running: []string{"containers: [{resources: {requests: {cpu: 64}}}]"}},
		"by a pod of less priority": {running: oneGPU, given: []string{urgent + "}"}, edits: []string{"$pod.priorityClassName: urgent"}},
		"by two pods, of which one would be preempted": {
			running: []string{"containers: [{resources: {requests: {cpu: 30}}}]", "{priority: 20, containers: [{resources: {requests: {cpu: 30}}}]}"},
			given:   []string{urgent + "}"}, edits: []string{"$pod.priorityClassName: urgent", "$trainer.resourcesPerNode.limits.cpu: 34"},
		},
		"by two pods together": {
			running: slices.Repeat([]string{"containers: [{resources: {requests: {cpu: 30}}}]"}, 2), edits: []string{"$trainer.resourcesPerNode.limits.cpu: 34"},
			want: "fit.busy $trainer.resourcesPerNode.limits.cpu (advisory)",
		},
		"by one that is never preempted": {
			running: oneGPU, given: []string{urgent + ", preemptionPolicy: Never}"}, edits: []string{"$pod.priorityClassName: urgent"},
			want: "fit.busy " + gpuLimit + " (advisory)",
		},
		"torchrun's port, on the host's network": {
			running: []string{"containers: [{ports: [{containerPort: 80, hostPort: 29500}]}]"}, edits: []string{"$pod.hostNetwork: true"},
			want: "fit.busy $pod.hostNetwork (advisory)",
		},
	})
}

func TestQuotas(t *testing.T) {
	quota := func(fields string) []string {
		return []string{"{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, " + fields + "}"}
	}
	runCases(t, map[string]fitCase{
		"just enough":          {given: quota("spec: {hard: {requests.nvidia.com/gpu: 16}}")},
		"one short":            {given: quota("spec: {hard: {requests.nvidia.com/gpu: 15}}"), want: "fit.quota $trainer.numNodes"},
		"one short now":        {given: quota("spec: {hard: {pods: 2}}, status: {used: {pods: 1}}"), want: "fit.busy $trainer.numNodes (advisory)"},
		"of another scope":     {given: quota("spec: {hard: {pods: 0}, scopes: [NotBestEffort]}")},
		"of another namespace": {given: []string{"{apiVersion: v1, kind: ResourceQuota, metadata: {name: a, namespace: other}, spec: {hard: {pods: 0}}}"}},
	})
}

func TestKAIQueues(t *testing.T) {
	const refused = "fit.queue $job.workloadMetadata.labels[kai.scheduler/queue]"
	queues := func(parentLimit int) []string {
		const queue = "{apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: %s}, spec: {parentQueue: %q, resources: {gpu: {limit: %d}}}}"
		return []string{fmt.Sprintf(queue, "org", "", parentLimit), fmt.Sprintf(queue, "team", "org", -1)}
	}
	in := func(queue string) []string {
		return []string{"$pod.schedulerName: kai-scheduler", "$job.workloadMetadata.labels[kai.scheduler/queue]: " + queue}
	}
	runCases(t, map[string]fitCase{
		"a leaf":                          {given: queues(16), edits: in("team")},
		"a parent":                        {given: queues(-1), edits: in("org"), want: refused},
		"a leaf past its parent's limit":  {given: queues(8), edits: in("team"), want: "fit.queue $trainer.numNodes"},
		"one that the files lack":         {given: queues(8), edits: in("other")},
		"a label that no scheduler reads": {given: queues(8), edits: in("org")[1:]},
	})
}
