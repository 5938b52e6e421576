package workflow

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func objects(t *testing.T, name string, synthesized bool, edits ...string) createdObjects {
	var nodes []*corev1.Node
	for i := range 3 {
		node, err := fleet.Profile("aws", "gb300")
		NoError(t, err)
		node.Name = fmt.Sprint("n-", i)
		nodes = append(nodes, node)
	}
	selection := fleet.Inventory{Nodes: nodes}.Select(fleet.Target{}, "")
	if synthesized {
		selection.Synthesized = []string{"n-0"}
	}
	return resolvedWorkflow{Namespace: "team", Name: name, Nodes: selection, Spec: Workflow(t, edits...)["spec"].(map[string]any)}.Objects()
}

func TestNames(t *testing.T) {
	long := strings.Repeat("a", 28) + "-" + strings.Repeat("b", 20)
	for _, c := range []struct{ workflow, edit, job, trainJob, runtime string }{
		{workflow: "run-abcde", edit: "$trainer.numNodes: 3", job: "run-abcde-job", trainJob: "run-abcde-job-workload", runtime: "rt-abcde-job"},
		{workflow: "a", edit: "spec.orchestration.placement: Unpinned", job: "a-job", trainJob: "a-job-workload", runtime: "rt-e40c2-job"},
		{workflow: "a", edit: "$trainer.numNodes: 1", job: "a-group-0-iter-1", trainJob: "a-group-0-iter-1-workload", runtime: "rt-e40c2-group-0-iter-1"},
		{workflow: long, edit: "$trainer.numNodes: 3", job: long[:28] + "-3d3f3", trainJob: long[:28] + "-3d3f3-workload", runtime: "rt-2957c-job"},
	} {
		o := objects(t, c.workflow, false, c.edit)
		Equal(t, c.workflow, []any{c.job, c.trainJob, c.runtime, c.runtime},
			[]any{o.Job.GetName(), o.TrainJob.GetName(), o.Dependencies[0].GetName(), Get(o.TrainJob.Object, "spec.runtimeRef.name")})
	}
}

func TestScopes(t *testing.T) {
	o := objects(t, "run-abcde", false, "$trainer.numNodes: 3", "$job.workloadMetadata.labels.a: labelled",
		"$pod.volumes: [{name: v, configMap: {name: mounted}}]", "$pod.resourceClaims: [{name: c, resourceClaimTemplateName: channel}]",
		"spec.dependencies[1]: {kind: ConfigMap, metadata: {name: mounted}, when: {}}",
		"spec.dependencies[2]: {kind: ComputeDomain, metadata: {name: domain}, spec: {channel: {resourceClaimTemplate: {name: channel}}}}",
		"spec.dependencies[3]: {kind: ConfigMap, metadata: {name: labelled}}",
		"spec.dependencies[4]: {kind: ClusterThing, metadata: {name: mounted}}")
	var names []string
	for _, d := range o.Dependencies {
		names = append(names, d.GetName())
	}
	Equal(t, "names", []string{"rt-abcde-job", "mounted-abcde-job", "domain-abcde-job", "labelled", "mounted"}, names)
	Equal(t, "a shared name", "channel-abcde-job", Get(o.Dependencies[2].Object, "spec.channel.resourceClaimTemplate.name"))
	Equal(t, "a dependency", Value(t, `{kind: ConfigMap, metadata: {name: mounted-abcde-job, namespace: team,
  labels: {nvcre.nvidia.com/workflow: run-abcde}, annotations: {nvcre.nvidia.com/workflow-uid: 00000000-0000-0000-0000-000000000000}}}`), any(o.Dependencies[1].Object))
	Equal(t, "the workload's labels", "labelled", o.TrainJob.GetLabels()["a"])
}

func TestPlacement(t *testing.T) {
	const (
		product  = "{key: nvidia.com/gpu.product, operator: In, values: [NVIDIA-GB300]}"
		host     = "{key: kubernetes.io/hostname, operator: In, values: [n-0]}"
		unpinned = "spec.orchestration.placement: Unpinned"
		launcher = "$trainJob.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: launcher}]}}}}]"
	)
	for name, c := range map[string]struct {
		edits              []string
		synthesized        bool
		terms, tolerations string
	}{
		"pinned":                  {terms: "[" + host + ", " + product + "]", tolerations: "null"},
		"a synthesized product":   {synthesized: true, terms: "[" + host + "]", tolerations: "null"},
		"pinned, with a launcher": {edits: []string{launcher}, synthesized: true, terms: "[" + host + "]", tolerations: "[{operator: Exists}]"},
		"unpinned, with a target": {
			edits: []string{
				unpinned,
				"spec.orchestration.target: {nodeSelector: {b: c, a: d}, matchExpressions: [" + product + "], taintSelectors: [{key: k}, {key: l, value: v, effect: NoSchedule}]}",
			},
			terms:       "[{key: a, operator: In, values: [d]}, {key: b, operator: In, values: [c]}, " + product + "]",
			tolerations: "[{key: k, operator: Exists}, {key: l, operator: Equal, value: v, effect: NoSchedule}]",
		},
		"unpinned, with a launcher": {edits: []string{unpinned, launcher}, synthesized: true, terms: "null",
			tolerations: "[{key: nvidia.com/gpu, operator: Equal, value: present, effect: NoSchedule}, {key: kubernetes.io/arch, operator: Equal, value: arm64, effect: NoSchedule}]"},
	} {
		t.Run(name, func(t *testing.T) {
			patches := Get(objects(t, "w", c.synthesized, c.edits...).TrainJob.Object, "spec.runtimePatches").([]any)
			patch := patches[len(patches)-1]
			pod := Get(patch, "trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec")
			Equal(t, "manager, terms and tolerations", []any{"nvcre.nvidia.com/controller", Value(t, c.terms), Value(t, c.tolerations)}, []any{
				Get(patch, "manager"), Get(pod, "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0].matchExpressions"),
				Get(pod, "tolerations"),
			})
		})
	}
}

func TestHealthMonitor(t *testing.T) {
	const own = "$job.nodeHealthMonitor.cel.expression: own"
	expression := func(edits ...string) any {
		return Get(objects(t, "w", false, edits...).Job.Object, "spec.nodeHealthMonitor.cel.expression")
	}
	Equal(t, "by default, its own, and on cordoned nodes", []any{"node.spec.unschedulable == true", "own", nil},
		[]any{expression(), expression(own), expression(own, "spec.orchestration.target.taintSelectors: [{key: node.kubernetes.io/unschedulable}]")})
}
