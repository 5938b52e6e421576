package resolve_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestChecksAfterResolution(t *testing.T) {
	const queue = "[kai.scheduler/queue]"
	gang := func(edits ...string) []string {
		return append([]string{
			"spec.gangScheduler: {schedulerName: kai, queue: q}", "$pod.schedulerName: kai",
			"$jobs[0].template.metadata.labels" + queue + ": q", "$jobs[0].template.spec.template.metadata.labels" + queue + ": q",
		}, edits...)
	}
	var labels []string
	for i := range 32 {
		labels = append(labels, fmt.Sprintf("$job.workloadMetadata.labels.l%d: v", i))
	}
	patchQueue := func(value string) string {
		return "$trainJob.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {metadata: {labels: {kai.scheduler/queue: " + value + "}}}}]}}}}]"
	}
	for name, c := range map[string]struct {
		edits []string
		want  string // the path of the one finding
	}{
		"a sound Workflow":       {},
		"Unpinned with diagnose": {edits: []string{"spec.orchestration: {placement: Unpinned, diagnose: {}}"}, want: "spec.orchestration.diagnose"},
		"Unpinned with strictDomain": {
			edits: []string{"spec.orchestration: {placement: Unpinned, topology: {topologyKey: k, strictDomain: true}}"},
			want:  "spec.orchestration.topology.strictDomain",
		},
		"Unpinned with only a key": {edits: []string{"spec.orchestration: {placement: Unpinned, topology: {topologyKey: k}}"}, want: ""},
		"no numNodes":              {edits: []string{"$trainer.numNodes: ~"}, want: "$trainer.numNodes"},
		"zero nodes, pinned":       {edits: []string{"$trainer.numNodes: 0"}, want: ""},
		"zero nodes, unpinned":     {edits: []string{"$trainer.numNodes: 0", "spec.orchestration.placement: Unpinned"}, want: "$trainer.numNodes"},
		"no TrainJob":              {edits: []string{"$job.workload: {}"}, want: "$trainJob"},
		"a reserved label":         {edits: []string{"$job.workloadMetadata.labels[nvcre.nvidia.com/job]: a"}, want: "$job.workloadMetadata.labels[nvcre.nvidia.com/job]"},
		"managed-by": {
			edits: []string{"$job.workloadMetadata.labels[app.kubernetes.io/managed-by]: a"},
			want:  "$job.workloadMetadata.labels[app.kubernetes.io/managed-by]",
		},
		"a bad label key":          {edits: []string{"$job.workloadMetadata.labels[a b]: a"}, want: "$job.workloadMetadata.labels[a b]"},
		"a bad label value":        {edits: []string{"$job.workloadMetadata.labels.a: b c"}, want: "$job.workloadMetadata.labels[a]"},
		"32 labels":                {edits: labels, want: ""},
		"32 labels and a queue":    {edits: gang(labels...), want: "$job.workloadMetadata.labels"},
		"an undeclared checkpoint": {edits: []string{"$job.checkpoint.pvcName: data"}, want: "$job.checkpoint.pvcName"},
		"a declared checkpoint": {
			edits: []string{"$job.checkpoint.pvcName: data", "spec.dependencies[1]: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}"},
			want:  "",
		},
		"health CEL":                    {edits: []string{"$job.nodeHealthMonitor.cel.expression: node.spec =="}, want: "$job.nodeHealthMonitor.cel.expression"},
		"threshold CEL":                 {edits: []string{`$job.thresholds: {a: "value >= 1", b: ">= 1"}`}, want: "$job.thresholds[b]"},
		"validation CEL":                {edits: []string{`spec.validation.performance.thresholds.thresholds.a: "("`}, want: "spec.validation.performance.thresholds.thresholds[a]"},
		"a sound gang":                  {edits: gang(), want: ""},
		"another queue on the workload": {edits: gang("$job.workloadMetadata.labels" + queue + ": other"), want: "$job.workloadMetadata.labels" + queue},
		"a reserved queue label":        {edits: gang("spec.gangScheduler.queueLabelKey: nvcre.nvidia.com/q"), want: "spec.gangScheduler.queueLabelKey"},
		"a gang with no runtime kind":   {edits: gang("$trainJob.runtimeRef.kind: ~"), want: "$trainJob.runtimeRef"},
		"a gang with another group":     {edits: gang(`$trainJob.runtimeRef.apiGroup: ""`), want: "$trainJob.runtimeRef"},
		"a gang without its runtime":    {edits: gang("$trainJob.runtimeRef.name: other"), want: "$trainJob.runtimeRef.name"},
		"a gang without jobs":           {edits: gang("$jobs: ~"), want: "$jobs"},
		"a gang without a pod":          {edits: gang("$jobs[0].template.spec: {}"), want: "$jobs[0].template.spec.template"},
		"a pod without the queue":       {edits: gang("$jobs[0].template.spec.template.metadata: {}"), want: "$jobs[0].template.spec.template.metadata.labels" + queue},
		"another scheduler":             {edits: gang("$pod.schedulerName: ~"), want: "$pod.schedulerName"},
		"a patch mends the queue":       {edits: gang("$jobs[0].template.metadata.labels"+queue+": other", patchQueue("q")), want: ""},
		"a patch breaks the queue": {
			edits: gang(patchQueue("other")),
			want:  "$trainJob.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.metadata.labels" + queue,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := run(t, Workflow(t, c.edits...))
			var want []string
			if c.want != "" {
				want = []string{"workflow.resolved " + c.want}
			}
			Equal(t, "findings", want, Places(result.Check()))
		})
	}
}

func TestTheQueueLabelIsInsertedAndDefaultsAreNot(t *testing.T) {
	result, _ := run(t, Workflow(t, "spec.gangScheduler.schedulerName: kai"))
	Equal(t, "labels", Value(t, "{kai.scheduler/queue: default-queue}"), Get(result.Spec, "jobTemplate.spec.workloadMetadata.labels"))
	Equal(t, "gangScheduler", Value(t, "{schedulerName: kai}"), result.Spec["gangScheduler"])
}

func TestLimits(t *testing.T) {
	times := func(n int, item string) []any { return slices.Repeat([]any{Value(t, item)}, n) }
	var distinct []any
	for i := range 128 {
		distinct = append(distinct, Value(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: c%d}}", i)))
	}
	override := func(field string, value any) []any {
		return []any{map[string]any{"when": map[string]any{}, field: value}}
	}
	large := strings.Repeat("x", 600<<10)
	for want, edits := range map[string]map[string]any{
		"513 overrides":         {"spec.overrides": times(513, "{when: {}}")},
		"129 dependencies":      {"spec.overrides": override("dependencies", distinct)},
		"2049 patch operations": {"spec.overrides": override("jobTemplatePatch", times(2049, "{op: test, path: /a, value: null}"))},
		"copied bytes": {
			"spec.overrides": override("jobTemplatePatch", times(60, "{op: copy, from: /spec, path: /spec/workload/trainJob/trainer/args/-}")),
			"$trainer.args":  []any{"a"},
		},
		"bytes when resolved": {"$trainer.args": []any{large, large}},
		"merged and patched":  {"$trainer.args": []any{large}, "spec.overrides": times(40, "{when: {}, jobTemplate: {}}")},
		"levels of nesting":   {"spec.dependencies[0].x": Value(t, strings.Repeat("[", 70)+strings.Repeat("]", 70))},
		"bytes of CEL":        {"spec.overrides": times(20, "{when: {expression: "+strings.Repeat("a", 4000)+"}}")},
		"with one operation":  {"$trainer.args": times(150_000, "a"), "spec.overrides": override("jobTemplatePatch", times(2048, "{op: remove, path: /gone}"))},
		"with jobTemplatePatch": {
			"spec.jobTemplate.metadata.finalizers": times(3000, "a"),
			"spec.overrides":                       times(1, "{when: {}, jobTemplate: {metadata: {finalizers: [b]}}}"),
		},
		"steps through lists":       {"$trainer.args": times(3000, "a"), "spec.overrides": times(1, "{when: {}, "+Trainer("{$setElementOrder/args: [a]}")+"}")},
		"values merged and patched": {"$trainer.args": times(100_000, "a"), "spec.overrides": times(7, "{when: {}, jobTemplate: {}}")},
		"1001 selectors":            {"spec.orchestration.target.matchExpressions": times(1001, "{key: a, operator: Exists}")},
		"20001 values":              {"spec.orchestration.target.matchExpressions[0].values": times(20_001, "a")},
		"too large an exponent":     {"$pod.containers[0].resources.limits.cpu": "1e-99999999"},
	} {
		workflow := Workflow(t)
		for path, value := range edits {
			Set(workflow, path, value)
		}
		result, found := run(t, workflow)
		Equal(t, want+" fails", true, result == nil)
		Contains(t, fmt.Sprint(found), want, "[request.limit]")
	}
}
