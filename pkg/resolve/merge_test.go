package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

const inOverride = " spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer"

func TestJobTemplateMerge(t *testing.T) {
	env := []string{"$trainer.env: [{name: A, value: a}, {name: B, value: b}]"}
	limits := []string{"$trainer.resourcesPerNode: {limits: {cpu: 1, memory: 1Gi}, requests: {cpu: 1}}"}
	noOp := []string{"workflow.no-effect spec.overrides[0]"}
	for name, c := range map[string]outcome{
		"objects merge": {
			base: limits, override: Trainer("{resourcesPerNode: {limits: {cpu: 2}}}"), path: "$trainer.resourcesPerNode.limits",
			want: `{cpu: "2", memory: 1Gi}`,
		},
		"scalars replace":          {override: Trainer("{numNodes: 8}"), path: "$trainer.numNodes", want: "8"},
		"null deletes":             {override: Trainer("{image: null}"), path: "$trainer", want: "{numNodes: 1}"},
		"nulls in a new object go": {override: "jobTemplate: {spec: {checkpoint: {pvcName: a, maxRestarts: null}}}", path: "$job.checkpoint", want: "{pvcName: a}"},
		"a named list is replaced": {
			base: env, override: Trainer("{env: [{name: C}, {name: A}]}"), path: "$trainer.env", want: "[{name: C}, {name: A}]",
			findings: []string{"workflow.dropped-items" + inOverride + ".env"},
		},
		"an empty list clears": {base: env, override: Trainer("{env: []}"), path: "$trainer.env", want: "null"},
		"an unknown field is dropped": {
			override: Trainer("{numNode: 3}"), path: "$trainer.numNode", want: "null",
			findings: []string{"workflow.no-effect" + inOverride + ".numNode"},
		},
		"a wrong-case key sets an unset field": {override: Trainer("{NumProcPerNode: 4}"), path: "$trainer.numProcPerNode", want: "4"},
		"a wrong-case key loses to a set one":  {override: Trainer("{Image: other}"), path: "$trainer.image", want: "nvcr.io/nvidia/pytorch:25.06", findings: noOp},
		"a wrong type fails":                   {override: Trainer(`{numNodes: "8"}`), want: "fails", findings: []string{"workflow.override" + inOverride + ".numNodes"}},
		"auto does not decode": {
			override: Trainer(`{numProcPerNode: auto}`), want: "fails", findings: []string{"workflow.override" + inOverride + ".numProcPerNode"},
		},
		"$patch replace":       {override: Trainer("{$patch: replace, numNodes: 2}"), path: "$trainer", want: "{numNodes: 2}"},
		"$patch delete":        {override: Trainer("{$patch: delete}"), path: "$trainer", want: "{}"},
		"another $patch fails": {override: Trainer("{$patch: merge}"), want: "fails", findings: []string{"workflow.override spec.overrides[0].jobTemplate"}},
		"$retainKeys":          {override: Trainer("{$retainKeys: [numNodes], numNodes: 2}"), path: "$trainer", want: "{numNodes: 2}"},
		"$retainKeys of odd types": {
			override: Trainer("{$retainKeys: [{a: b}]}"), want: "fails", findings: []string{"workflow.override spec.overrides[0].jobTemplate"},
		},
		"$patch in a list item is ignored": {base: env[:1], override: Trainer("{env: [{name: A, $patch: delete}, {name: B}]}"), path: "$trainer.env", want: "[{name: A}, {name: B}]",
			findings: []string{"workflow.no-effect" + inOverride + ".env[0].$patch"}},
		"the root must be an object": {override: "jobTemplate: [a]", want: "fails", findings: []string{"workflow.override spec.overrides[0].jobTemplate"}},
		"quantities are respelled": {
			override: Trainer("{resourcesPerNode: {limits: {a: 4, b: 0.5, c: 1024Mi}}}"), path: "$trainer.resourcesPerNode.limits",
			want: `{a: "4", b: 500m, c: 1Gi}`,
		},
		"durations are respelled": {override: "jobTemplate: {spec: {measurementTimeout: 5m}}", path: "$job.measurementTimeout", want: "5m0s"},
		"a respelling is no change": {
			base: limits, override: Trainer("{resourcesPerNode: {limits: {memory: 1024Mi}}}"), path: "$trainer.resourcesPerNode.limits.memory",
			want: "1Gi", findings: noOp,
		},
		"integers stay exact": {
			override: "jobTemplate: {spec: {workload: {trainJob: {activeDeadlineSeconds: 9007199254740993}}}}", path: "$trainJob.activeDeadlineSeconds",
			want: "9007199254740993",
		},
		"finalizers merge": {
			base: []string{"spec.jobTemplate.metadata.finalizers: [a]"}, override: "jobTemplate: {metadata: {finalizers: [b]}}",
			path: "spec.jobTemplate.metadata.finalizers", want: "[b, a]",
		},
		"empty metadata is left out": {override: "jobTemplate: {metadata: {labels: {}}}", path: "spec.jobTemplate.metadata", want: "null", findings: noOp},
	} {
		t.Run(name, c.check)
	}
}

func TestJobTemplatePatch(t *testing.T) {
	patch := func(operations string) string {
		return "jobTemplatePatch: [" + strings.ReplaceAll(operations, "~/", "/spec/workload/trainJob/trainer/") + "]"
	}
	failsAt := func(i int) []string {
		return []string{fmt.Sprintf("workflow.override spec.overrides[0].jobTemplatePatch[%d]", i)}
	}
	base := []string{"$trainer.args: [a, b]", "$trainer.env: []", "$trainer.resourcesPerNode.limits.cpu: 4"}
	const fine = "{op: add, path: ~/numNodes, value: 2}, "
	for name, c := range map[string]outcome{
		"append":         {base: base, override: patch("{op: add, path: ~/args/-, value: c}"), path: "$trainer.args", want: "[a, b, c]"},
		"negative index": {base: base, override: patch("{op: remove, path: ~/args/-1}"), path: "$trainer.args", want: "[a]"},
		"copy and move": {
			base: base, override: patch("{op: copy, from: ~/args, path: ~/command}, {op: move, from: ~/args/0, path: ~/image}"), path: "$trainer.image",
			want: "a",
		},
		"append to an empty list":   {base: base, override: patch(fine + "{op: add, path: ~/env/-, value: {name: A}}, " + fine), want: "fails", findings: failsAt(1)},
		"add below absent metadata": {base: base, override: patch("{op: add, path: /metadata/labels, value: {a: b}}"), want: "fails", findings: failsAt(0)},
		"remove a missing key":      {base: base, override: patch(fine + fine + "{op: remove, path: ~/command}"), want: "fails", findings: failsAt(2)},
		"replace a missing key":     {base: base, override: patch("{op: replace, path: ~/command, value: [a]}"), want: "fails", findings: failsAt(0)},
		"test sees a quantity as text": {
			base: base, override: patch(`{op: test, path: ~/resourcesPerNode/limits/cpu, value: "4"}, ` + fine), path: "$trainer.numNodes", want: "2",
		},
		"a failed test is fatal":      {base: base, override: patch("{op: test, path: ~/resourcesPerNode/limits/cpu, value: 4}"), want: "fails", findings: failsAt(0)},
		"a missing key tests as null": {base: base, override: patch("{op: test, path: ~/command, value: null}, " + fine), path: "$trainer.numNodes", want: "2"},
		"an unknown operation":        {base: base, override: patch(fine + "{op: append, path: ~/args, value: c}"), want: "fails", findings: failsAt(1)},
		"not a list": {
			base: base, override: "jobTemplatePatch: {op: add}", want: "fails",
			findings: []string{"workflow.override spec.overrides[0].jobTemplatePatch"},
		},
		"a wrong type": {
			base: base, override: patch("{op: add, path: ~/args/-, value: 1}"), want: "fails",
			findings: []string{"workflow.override spec.overrides[0].jobTemplatePatch"},
		},
		"no operations": {base: base, override: patch(""), path: "$trainer.args", want: "[a, b]", findings: []string{"workflow.no-effect spec.overrides[0]"}},
	} {
		t.Run(name, c.check)
	}
}

func TestFailuresDoNotShowValues(t *testing.T) {
	for _, override := range []string{
		"jobTemplatePatch: [{op: put, path: /spec, value: hunter2}]",
		"jobTemplatePatch: [{op: test, path: /spec, value: hunter2}]",
		Trainer("{$patch: what, image: hunter2}"),
		Trainer("{numNodes: hunter2}"),
	} {
		_, found := run(t, Workflow(t, "spec.overrides: [{when: {}, "+override+"}]"))
		if len(found) != 1 || strings.Contains(fmt.Sprint(found), "hunter2") {
			t.Errorf("%s gave %v", override, found)
		}
	}
}

func TestDependencyMerge(t *testing.T) {
	const identity = "apiVersion: v1, kind: ConfigMap, metadata: {name: c}"
	merge := func(base, override, want string, findings ...string) outcome {
		return outcome{
			base:     []string{"spec.dependencies: [{" + identity + ", x: " + base + "}]"},
			override: "dependencies: [{" + identity + ", x: " + override + "}]", path: "spec.dependencies[0].x", want: want, findings: findings,
		}
	}
	one := []string{"spec.dependencies: [{" + identity + "}]"}
	for name, c := range map[string]outcome{
		"objects merge and null deletes": merge("{a: 1, b: 2}", "{a: null, c: 3}", "{b: 2, c: 3}"),
		"named lists merge":              merge("[{name: a, v: 1, w: 1}, {name: b}]", "[{name: c}, {name: a, v: 2}]", "[{name: a, v: 2, w: 1}, {name: b}, {name: c}]"),
		"namesakes pair by position":     merge("[{name: v, p: /a}, {name: v, p: /b}]", "[{name: v, ro: true}]", "[{name: v, p: /a, ro: true}, {name: v, p: /b}]"),
		"a further namesake is appended": merge("[{name: v, p: /a}]", "[{name: v}, {name: v, p: /b}]", "[{name: v, p: /a}, {name: v, p: /b}]"),
		"an unnamed list is replaced":    merge("[{operator: Exists}]", "[{key: a}]", "[{key: a}]"),
		"one unnamed item replaces all":  merge("[{name: a}]", "[{name: b}, {}]", "[{name: b}, {}]", "workflow.dropped-items spec.overrides[0].dependencies[0].x"),
		"an empty list clears":           merge("[{name: a}]", "[]", "[]"),
		"nulls in a new value stay":      merge("1", "{a: null}", "{a: null}"),
		"$patch is data":                 merge("{a: 1}", "{$patch: delete}", "{a: 1, $patch: delete}"),
		"numbers stay as written":        merge("{a: 9007199254740993}", "{b: 1024Mi}", "{a: 9007199254740993, b: 1024Mi}"),
		"the namespace is not in the key": {
			base: one, override: "dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: x}}]", path: "spec.dependencies[1]",
			want: "null",
		},
		"the apiVersion is": {
			base: one, override: "dependencies: [{apiVersion: v2, kind: ConfigMap, metadata: {name: c}}]", path: "spec.dependencies[1].apiVersion",
			want: "v2",
		},
		"an appended one takes merges": {
			override: "dependencies: [{" + identity + ", a: 1}, {" + identity + ", b: 2}]", path: "spec.dependencies[1]",
			want: "{" + identity + ", a: 1, b: 2}",
		},
		"the override's when is lost": {base: one, override: "dependencies: [{" + identity + ", a: 1, when: {workloadKind: TrainJob}}]", path: "spec.dependencies[0].when", want: "null",
			findings: []string{"workflow.dead-condition spec.overrides[0].dependencies[0].when"}},
	} {
		t.Run(name, c.check)
	}
}

func TestOrchestrationFieldsAreReplacedWhole(t *testing.T) {
	base := []string{"spec.orchestration: {iterations: 3, target: {nodeNames: [a]}, execution: {timeoutPerJob: 1h}, diagnose: {topologyKey: a}}"}
	for name, c := range map[string]outcome{
		"target":          {base: base, override: "orchestration: {target: {nodeSelector: {a: b}}}", path: "spec.orchestration.target", want: "{nodeSelector: {a: b}}"},
		"diagnose":        {base: base, override: "orchestration: {diagnose: {topologyKey: b}}", path: "spec.orchestration.diagnose", want: "{topologyKey: b}"},
		"null keeps":      {base: base, override: "orchestration: {target: null, placement: Pinned}", path: "spec.orchestration.target", want: "{nodeNames: [a]}"},
		"zero is omitted": {base: base, override: "orchestration: {iterations: 0}", path: "spec.orchestration.iterations", want: "null"},
		"execution loses its timeout": {base: base, override: "orchestration: {execution: {maxConcurrent: 2}}", path: "spec.orchestration.execution", want: "{maxConcurrent: 2}",
			findings: []string{"workflow.dropped-items spec.overrides[0].orchestration.execution"}},
	} {
		t.Run(name, c.check)
	}
}
