package pools

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// scene is what the judge reads, and the same as manifests.
type scene struct {
	Pools    []map[string]any `json:"pools"`
	Machines []map[string]any `json:"machines"`
	Daemons  []map[string]any `json:"daemons"`
	Pods     []map[string]any `json:"pods"`

	daemonSets []map[string]any
	job        map[string]any
}

// machineType is one that the judge's cloud has. It has all of the families g5, p4d and p5.
type machineType struct {
	name, gpuName         string
	cpus, memoryGiB, gpus int
}

var cloud = []machineType{
	{"g5.xlarge", "a10g", 4, 16, 1}, {"g5.2xlarge", "a10g", 8, 32, 1}, {"g5.4xlarge", "a10g", 16, 64, 1}, {"g5.8xlarge", "a10g", 32, 128, 1},
	{"g5.12xlarge", "a10g", 48, 192, 4}, {"g5.16xlarge", "a10g", 64, 256, 1}, {"g5.24xlarge", "a10g", 96, 384, 4}, {"g5.48xlarge", "a10g", 192, 768, 8},
	{"p4d.24xlarge", "a100", 96, 1152, 8}, {"p5.4xlarge", "h100", 16, 256, 1}, {"p5.48xlarge", "h100", 192, 2048, 8},
	{"m5.4xlarge", "", 16, 64, 0}, {"c5.9xlarge", "", 36, 72, 0},
}

const ofAWS = "karpenter.k8s.aws/instance-"

// forJudge takes 7.5% off the memory, as Karpenter's provider for AWS does.
func (m machineType) forJudge() map[string]any {
	family, _, _ := strings.Cut(m.name, ".")
	labels := map[string]string{ofAWS + "family": family, ofAWS + "category": family[:1], ofAWS + "gpu-name": m.gpuName, ofAWS + "gpu-count": ""}
	if m.gpus > 0 {
		labels[ofAWS+"gpu-count"] = strconv.Itoa(m.gpus)
	}
	capacity := map[string]any{"cpu": m.cpus, "memory": fmt.Sprint(m.memoryGiB*1024*925/1000, "Mi"), "pods": 110, "nvidia.com/gpu": m.gpus}
	return map[string]any{"name": m.name, "capacity": capacity, "labels": labels}
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[V any](d dice, values ...V) V { return values[d.IntN(len(values))] }

func drawScene(t T, seed uint64) (s scene) {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	for _, m := range cloud {
		s.Machines = append(s.Machines, m.forJudge())
	}
	for i := range pick(d, 1, 1, 2, 3) {
		s.Pools = append(s.Pools, drawPool(t, d, fmt.Sprint("pool-", i)))
	}
	for i := range pick(d, 0, 1, 2) {
		daemon := Object(t, `{metadata: {labels: {app: agent}}, spec: {containers: [{name: agent, image: "agent:1"}]}}`, fmt.Sprint("metadata.name: agent-", i),
			"spec.containers[0].resources.requests: "+pick(d, "{cpu: 200m}", "{cpu: 1, memory: 2Gi}", "{cpu: 2}"),
			"spec.tolerations: "+pick(d, "[{operator: Exists}]", "[{operator: Exists}]", "[]"),
			"spec.nodeSelector: "+pick(d, "{}", "{}", "{team: a}"))
		set := Object(t, "{apiVersion: apps/v1, kind: DaemonSet, spec: {selector: {matchLabels: {app: agent}}}}", fmt.Sprint("metadata.name: agent-", i))
		Set(set, "spec.template", daemon)
		s.Daemons, s.daemonSets = append(s.Daemons, daemon), append(s.daemonSets, set)
	}

	pod, count := drawPod(t, d), pick(d, 1, 1, 2, 2, 3, 4, 6, 9, 16)
	for i := range count {
		s.Pods = append(s.Pods, Object(t, YAML(t, pod), fmt.Sprint("metadata.name: run-", i), "metadata.namespace: team"))
	}
	s.job = Edit(t, ShapeOf("Job").Holding(t, pod, nil, count), "spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", count))
	return s
}

func drawPool(t T, d dice, name string) map[string]any {
	in := func(key, values string) string {
		return fmt.Sprintf("{key: %s, operator: In, values: [%s]}", key, values)
	}
	requirements := []string{pick(d,
		in("node.kubernetes.io/instance-type", pick(d, cloud...).name),
		in("node.kubernetes.io/instance-type", pick(d, cloud...).name+", "+pick(d, cloud...).name),
		in("node.kubernetes.io/instance-type", pick(d, "p5.48xlarge", "p4d.24xlarge", "g5.48xlarge")),
		in(ofAWS+"family", pick(d, "g5", "p5", "p4d, p5", "g5, p5", "m5, c5")))}
	if d.oneIn(5) {
		requirements = append(requirements, pick(d,
			in(ofAWS+"gpu-count", "'4', '8'"), "{key: "+ofAWS+"gpu-count, operator: Lt, values: ['8']}",
			"{key: "+ofAWS+"gpu-name, operator: NotIn, values: [a10g]}", in("karpenter.sh/capacity-type", "spot"), in("team", "a, b")))
	}
	return Object(t, "{apiVersion: karpenter.sh/v1, kind: NodePool}", "metadata.name: "+name,
		"spec.template.spec.nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}",
		"spec.template.spec.requirements: ["+strings.Join(requirements, ", ")+"]",
		"spec.template.metadata.labels: "+pick(d, "{}", "{team: a}", "{team: a}"),
		"spec.template.spec.taints: "+pick(d, "[]", "[]", "[{key: nvidia.com/gpu, effect: NoSchedule}]", "[{key: dedicated, value: a, effect: NoSchedule}]"),
		"spec.template.spec.startupTaints: "+pick(d, "[]", "[{key: example.com/starting, effect: NoSchedule}]"),
		"spec.limits: "+pick(d, "{}", "{}", "{nvidia.com/gpu: 64}", "{nvidia.com/gpu: 16}", "{nvidia.com/gpu: 12}", "{cpu: 400}", "{cpu: 1000, memory: 5000Gi}"))
}

func drawPod(t T, d dice) map[string]any {
	gpus := pick(d, 1, 1, 1, 2, 4, 8, 8, 16)
	pod := Object(t, `{metadata: {labels: {app: run}}, spec: {containers: [{name: main, image: "ghcr.io/acme/train:1"}]}}`,
		fmt.Sprintf("spec.containers[0].resources: {limits: {nvidia.com/gpu: %d}, requests: {nvidia.com/gpu: %[1]d, cpu: %d, memory: %dGi}}",
			gpus, pick(d, 1, 2, 3, 7, 15, 16, 47, 95), pick(d, 4, 8, 8, 16, 50, 200, 900)),
		"spec.tolerations: "+pick(d, "[]", "[{key: nvidia.com/gpu, operator: Exists}]", "[{operator: Exists}]", "[{operator: Exists}]"))
	if d.oneIn(3) {
		Edit(t, pod, "spec.nodeSelector: "+pick(d, "{team: a}", "{team: b}", "{"+ofAWS+"gpu-name: h100}", "{karpenter.sh/nodepool: pool-0}",
			"{karpenter.sh/capacity-type: on-demand}", "{node.kubernetes.io/instance-type: p5.48xlarge}", "{nvidia.com/gpu.product: H100}"))
	}
	if d.oneIn(6) {
		Edit(t, pod, "spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: run}}}]")
	}
	return pod
}
