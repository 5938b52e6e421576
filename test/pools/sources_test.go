package pools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const (
	cpuNode = `{apiVersion: v1, kind: Node, metadata: {name: cpu-0}, status: {allocatable: {cpu: 8, memory: 30Gi, pods: 110}}}`
	gpuNode = `{apiVersion: v1, kind: Node, metadata: {name: gpu-0, labels: {eks.amazonaws.com/nodegroup: gpu, team: a}},
  status: {allocatable: {cpu: 96, memory: 900Gi, pods: 110, nvidia.com/gpu: 8}}}`
	nodePool = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {limits: {nvidia.com/gpu: 64}, template: {spec: {
  nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: gpu}, requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [%s]}]}}}}`
	autoscaler = `{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status},
  data: {status: "nodeGroups: [{name: eks-gpu-1a2b, health: {cloudProviderTarget: %d, maxSize: 4}}]"}}`
	computeClass = `{apiVersion: cloud.google.com/v1, kind: ComputeClass, metadata: {name: l4}, spec: {whenUnsatisfiable: DoNotScaleUp,
  nodePoolAutoCreation: {enabled: true}, priorities: [{gpu: {type: nvidia-l4, count: 2}}]}}`
	declared = "capacity: {pools: [{name: h100, maxNodes: 4, labels: {team: a}, allocatable: {cpu: 96, memory: 900Gi, nvidia.com/gpu: 8}}]}"

	gpus       = "spec.template.spec.containers[0].resources.limits[nvidia.com/gpu]"
	ofTheClass = "spec.template.spec.nodeSelector[cloud.google.com/compute-class]: l4"
)

func gang(t T, pods int, edits ...string) map[string]any {
	return ShapeOf("Job").Workload(t, pods, append([]string{"spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", pods)}, edits...)...)
}

// given creates objects until the test ends, and returns when Gantry has the nodes among them.
func given(t *testing.T, u *harness.User, texts ...string) {
	for _, text := range texts {
		stored := u.Creates(Object(t, text)).OK().Object
		t.Cleanup(func() { u.Deletes(stored).OK() })
		harness.AwaitWatch(t, stored["kind"].(string), Get(stored, "metadata.resourceVersion").(string))
	}
}

func TestEachSourceOfNodes(t *testing.T) {
	large, small, unlisted := fmt.Sprintf(nodePool, "p5.48xlarge"), fmt.Sprintf(nodePool, "g4dn.2xlarge, g4dn.4xlarge"), fmt.Sprintf(nodePool, "p9.96xlarge")
	for name, c := range map[string]struct {
		given        []string
		policy       string
		pods         int
		edits        []string
		want, saying string
	}{
		"no growth, and no GPUs": {pods: 1, want: "fit.gpus " + gpus},
		"a NodePool at zero":     {given: []string{large}, pods: 8},
		"past its limit":         {given: []string{large}, pods: 600, want: "fit.gpus spec.parallelism", saying: "a limit of 64 nvidia.com/gpu"},
		"past its machines":      {given: []string{small}, pods: 1, want: "fit.gpus " + gpus, saying: `the NodePool "gpu" ("g4dn.2xlarge", "g4dn.4xlarge") have at most 1`},
		"machines of no one's":   {given: []string{unlisted}, pods: 1, want: "fit.gpus " + gpus + " (advisory)", saying: "capacity.pools"},
		"a group like its node":  {given: []string{gpuNode, fmt.Sprintf(autoscaler, 1)}, pods: 4},
		"past the group's size":  {given: []string{gpuNode, fmt.Sprintf(autoscaler, 1)}, pods: 5, want: "fit.gpus spec.parallelism", saying: "4 fits"},
		"a group at zero":        {given: []string{fmt.Sprintf(autoscaler, 0)}, pods: 1, want: "fit.gpus " + gpus + " (advisory)", saying: "capacity.pools"},
		"which is declared":      {given: []string{fmt.Sprintf(autoscaler, 0)}, policy: declared, pods: 4},
		"with the nodes it has":  {given: []string{gpuNode}, policy: declared, pods: 5, want: "fit.gpus spec.parallelism", saying: `the pool "h100"`},
		"declared never to grow": {given: []string{fmt.Sprintf(autoscaler, 0)}, policy: "capacity: {pools: []}", pods: 1, want: "fit.gpus " + gpus},
		"a ComputeClass":         {given: []string{computeClass}, pods: 20, edits: []string{ofTheClass, gpus + ": 2"}},
		"past the class's GPUs":  {given: []string{computeClass}, pods: 1, edits: []string{ofTheClass}, want: "fit.gpus " + gpus, saying: `the ComputeClass "l4"`},
		"a slip, whatever may come": {
			given: []string{fmt.Sprintf(autoscaler, 0)}, pods: 1, edits: []string{"spec.template.spec.containers[0].resources.limits: {nvidia.com/gpus: 1}"},
			want: "fit.resources " + strings.Replace(gpus, "gpu]", "gpus]", 1), saying: `"nvidia.com/gpu"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := user(t)
			given(t, u, append(c.given, cpuNode)...)
			if c.policy != "" {
				env.SetPolicy(t, c.policy)
			}
			answer := u.Tries(gang(t, c.pods, c.edits...)).Says(c.saying)
			if c.want != "" {
				answer.Has(c.want)
				Equal(t, "the device plugin is blamed", false, strings.Contains(answer.String(), "device plugin"))
				return
			}
			answer.Has()
			planned, _ := u.Plans(gang(t, c.pods, c.edits...), "--policy", env.PolicyFile())
			Equal(t, "the plan", engine.Scales, planned.Outlook)
		})
	}
}

func TestAGitOpsAccountIsSparedWhatAPoolOfItsSyncCouldMend(t *testing.T) {
	u := user(t)
	given(t, u, gpuNode, fmt.Sprintf(nodePool, "g4dn.2xlarge"))
	u.Tries(gang(t, 2)).Has("fit.gpus spec.parallelism")

	settled := func() float64 { return harness.Metric(t, "gantry_settled_findings", "fit.gpus") }
	before := settled()
	u.As(harness.Flux).Applies(gang(t, 2)).Has("fit.gpus spec.parallelism (advisory)")
	harness.Eventually(t, "the run is judged again, and has an Event", func() bool {
		return settled() == before+1 && strings.Contains(u.MustKubectl(nil, "get", "events"), "still so after its sync")
	})
	given(t, u, strings.Replace(fmt.Sprintf(nodePool, "p5.48xlarge"), "name: gpu}", "name: large}", 1))
	harness.Eventually(t, "a pool has mended it", func() bool { return settled() == before })
}

func TestKueuesProvisioningCheck(t *testing.T) {
	const (
		kueue  = "{apiVersion: kueue.x-k8s.io/v1beta2, "
		active = "status: {conditions: [{type: Active, status: 'True'}]}}"
		queued = "metadata.labels[kueue.x-k8s.io/queue-name]: team"
	)
	for name, c := range map[string]struct {
		controller, nodeLabels string
		edits, want            []string
	}{
		"nodes to come":            {controller: "kueue.x-k8s.io/provisioning-request", nodeLabels: "{team: b}"},
		"like those of the flavor": {controller: "kueue.x-k8s.io/provisioning-request", nodeLabels: "{team: a}"},
		"which are too small": {
			controller: "kueue.x-k8s.io/provisioning-request", nodeLabels: "{node.kubernetes.io/instance-type: g4dn.2xlarge}", want: []string{"fit.gpus " + gpus + " (advisory)"},
		},
		"a check that adds none": {controller: "example.com/budget", nodeLabels: "{team: a}", want: []string{"fit.gpus spec.parallelism"}},
	} {
		t.Run(name, func(t *testing.T) {
			u := user(t)
			given(t, u, gpuNode,
				kueue+"kind: AdmissionCheck, metadata: {name: check}, spec: {controllerName: "+c.controller+"}, "+active,
				kueue+"kind: ResourceFlavor, metadata: {name: flex}, spec: {nodeLabels: "+c.nodeLabels+"}}",
				kueue+`kind: ClusterQueue, metadata: {name: flex}, spec: {namespaceSelector: {}, admissionChecksStrategy: {admissionChecks: [{name: check}]},
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: flex, resources: [{name: nvidia.com/gpu, nominalQuota: 800}]}]}]}, `+active,
				kueue+"kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: flex}, "+active)
			u.Tries(gang(t, 4, queued)).Has(c.want...)
		})
	}
}

func TestTheDraftOfThePoolsIsAPolicyForCheck(t *testing.T) {
	u := user(t)
	given(t, u, gpuNode, fmt.Sprintf(nodePool, "p5.48xlarge"), fmt.Sprintf(strings.Replace(autoscaler, "gpu", "other", 1), 0))
	for _, command := range []string{"nodes", "status"} {
		stdout, _, _ := u.Gantry(nil, command)
		Contains(t, stdout, "NodePool", "0 of 64 nvidia.com/gpu", "fit is only advice", "capacity.pools")
	}

	draft, _, _ := u.Gantry(nil, "nodes", "--draft-pools")
	policy := Write(t, Object(t, draft, "apiVersion: gantry.admission/v1alpha1", "kind: Policy", "capacity.pools[0].maxNodes: 3"))
	for pods, want := range map[int][]string{3: nil, 4: {"fit.gpus spec.parallelism"}} {
		found, _ := u.Checks(gang(t, pods), "--policy", policy)
		Equal(t, "what check finds with no cluster", want, Places(found))
	}
}
