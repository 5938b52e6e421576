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
		"objects merge":                        {limits, Trainer("{resourcesPerNode: {limits: {cpu: 2}}}"), "$trainer.resourcesPerNode.limits", `{cpu: "2", memory: 1Gi}`, nil},
		"scalars replace":                      {nil, Trainer("{numNodes: 8}"), "$trainer.numNodes", "8", nil},
		"null deletes":                         {nil, Trainer("{image: null}"), "$trainer", "{numNodes: 1}", nil},
		"nulls in a new object go":             {nil, "jobTemplate: {spec: {checkpoint: {pvcName: a, maxRestarts: null}}}", "$job.checkpoint", "{pvcName: a}", nil},
		"a named list is replaced":             {env, Trainer("{env: [{name: C}, {name: A}]}"), "$trainer.env", "[{name: C}, {name: A}]", []string{"workflow.dropped-items" + inOverride + ".env"}},
		"an empty list clears":                 {env, Trainer("{env: []}"), "$trainer.env", "null", nil},
		"an unknown field is dropped":          {nil, Trainer("{numNode: 3}"), "$trainer.numNode", "null", []string{"workflow.no-effect" + inOverride + ".numNode"}},
		"a wrong-case key sets an unset field": {nil, Trainer("{NumProcPerNode: 4}"), "$trainer.numProcPerNode", "4", nil},
		"a wrong-case key loses to a set one":  {nil, Trainer("{Image: other}"), "$trainer.image", "nvcr.io/nvidia/pytorch:25.06", noOp},
		"a wrong type fails":                   {nil, Trainer(`{numNodes: "8"}`), "", "fails", []string{"workflow.override" + inOverride + ".numNodes"}},
		"auto does not decode":                 {nil, Trainer(`{numProcPerNode: auto}`), "", "fails", []string{"workflow.override" + inOverride + ".numProcPerNode"}},
		"$patch replace":                       {nil, Trainer("{$patch: replace, numNodes: 2}"), "$trainer", "{numNodes: 2}", nil},
		"$patch delete":                        {nil, Trainer("{$patch: delete}"), "$trainer", "{}", nil},
		"another $patch fails":                 {nil, Trainer("{$patch: merge}"), "", "fails", []string{"workflow.override spec.overrides[0].jobTemplate"}},
		"$retainKeys":                          {nil, Trainer("{$retainKeys: [numNodes], numNodes: 2}"), "$trainer", "{numNodes: 2}", nil},
		"$retainKeys of odd types":             {nil, Trainer("{$retainKeys: [{a: b}]}"), "", "fails", []string{"workflow.override spec.overrides[0].jobTemplate"}},
		"$patch in a list item is ignored": {env[:1], Trainer("{env: [{name: A, $patch: delete}, {name: B}]}"), "$trainer.env", "[{name: A}, {name: B}]",
			[]string{"workflow.no-effect" + inOverride + ".env[0].$patch"}},
		"the root must be an object": {nil, "jobTemplate: [a]", "", "fails", []string{"workflow.override spec.overrides[0].jobTemplate"}},
		"quantities are respelled":   {nil, Trainer("{resourcesPerNode: {limits: {a: 4, b: 0.5, c: 1024Mi}}}"), "$trainer.resourcesPerNode.limits", `{a: "4", b: 500m, c: 1Gi}`, nil},
		"durations are respelled":    {nil, "jobTemplate: {spec: {measurementTimeout: 5m}}", "$job.measurementTimeout", "5m0s", nil},
		"a respelling is no change":  {limits, Trainer("{resourcesPerNode: {limits: {memory: 1024Mi}}}"), "$trainer.resourcesPerNode.limits.memory", "1Gi", noOp},
		"integers stay exact":        {nil, "jobTemplate: {spec: {workload: {trainJob: {activeDeadlineSeconds: 9007199254740993}}}}", "$trainJob.activeDeadlineSeconds", "9007199254740993", nil},
		"finalizers merge":           {[]string{"spec.jobTemplate.metadata.finalizers: [a]"}, "jobTemplate: {metadata: {finalizers: [b]}}", "spec.jobTemplate.metadata.finalizers", "[b, a]", nil},
		"empty metadata is left out": {nil, "jobTemplate: {metadata: {labels: {}}}", "spec.jobTemplate.metadata", "null", noOp},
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
		"append":                       {base, patch("{op: add, path: ~/args/-, value: c}"), "$trainer.args", "[a, b, c]", nil},
		"negative index":               {base, patch("{op: remove, path: ~/args/-1}"), "$trainer.args", "[a]", nil},
		"copy and move":                {base, patch("{op: copy, from: ~/args, path: ~/command}, {op: move, from: ~/args/0, path: ~/image}"), "$trainer.image", "a", nil},
		"append to an empty list":      {base, patch(fine + "{op: add, path: ~/env/-, value: {name: A}}, " + fine), "", "fails", failsAt(1)},
		"add below absent metadata":    {base, patch("{op: add, path: /metadata/labels, value: {a: b}}"), "", "fails", failsAt(0)},
		"remove a missing key":         {base, patch(fine + fine + "{op: remove, path: ~/command}"), "", "fails", failsAt(2)},
		"replace a missing key":        {base, patch("{op: replace, path: ~/command, value: [a]}"), "", "fails", failsAt(0)},
		"test sees a quantity as text": {base, patch(`{op: test, path: ~/resourcesPerNode/limits/cpu, value: "4"}, ` + fine), "$trainer.numNodes", "2", nil},
		"a failed test is fatal":       {base, patch("{op: test, path: ~/resourcesPerNode/limits/cpu, value: 4}"), "", "fails", failsAt(0)},
		"a missing key tests as null":  {base, patch("{op: test, path: ~/command, value: null}, " + fine), "$trainer.numNodes", "2", nil},
		"an unknown operation":         {base, patch(fine + "{op: append, path: ~/args, value: c}"), "", "fails", failsAt(1)},
		"not a list":                   {base, "jobTemplatePatch: {op: add}", "", "fails", []string{"workflow.override spec.overrides[0].jobTemplatePatch"}},
		"a wrong type":                 {base, patch("{op: add, path: ~/args/-, value: 1}"), "", "fails", []string{"workflow.override spec.overrides[0].jobTemplatePatch"}},
		"no operations":                {base, patch(""), "$trainer.args", "[a, b]", []string{"workflow.no-effect spec.overrides[0]"}},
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
		return outcome{[]string{"spec.dependencies: [{" + identity + ", x: " + base + "}]"}, "dependencies: [{" + identity + ", x: " + override + "}]", "spec.dependencies[0].x", want, findings}
	}
	one := []string{"spec.dependencies: [{" + identity + "}]"}
	for name, c := range map[string]outcome{
		"objects merge and null deletes":  merge("{a: 1, b: 2}", "{a: null, c: 3}", "{b: 2, c: 3}"),
		"named lists merge":               merge("[{name: a, v: 1, w: 1}, {name: b}]", "[{name: c}, {name: a, v: 2}]", "[{name: a, v: 2, w: 1}, {name: b}, {name: c}]"),
		"namesakes pair by position":      merge("[{name: v, p: /a}, {name: v, p: /b}]", "[{name: v, ro: true}]", "[{name: v, p: /a, ro: true}, {name: v, p: /b}]"),
		"a further namesake is appended":  merge("[{name: v, p: /a}]", "[{name: v}, {name: v, p: /b}]", "[{name: v, p: /a}, {name: v, p: /b}]"),
		"an unnamed list is replaced":     merge("[{operator: Exists}]", "[{key: a}]", "[{key: a}]"),
		"one unnamed item replaces all":   merge("[{name: a}]", "[{name: b}, {}]", "[{name: b}, {}]", "workflow.dropped-items spec.overrides[0].dependencies[0].x"),
		"an empty list clears":            merge("[{name: a}]", "[]", "[]"),
		"nulls in a new value stay":       merge("1", "{a: null}", "{a: null}"),
		"$patch is data":                  merge("{a: 1}", "{$patch: delete}", "{a: 1, $patch: delete}"),
		"numbers stay as written":         merge("{a: 9007199254740993}", "{b: 1024Mi}", "{a: 9007199254740993, b: 1024Mi}"),
		"the namespace is not in the key": {one, "dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: x}}]", "spec.dependencies[1]", "null", nil},
		"the apiVersion is":               {one, "dependencies: [{apiVersion: v2, kind: ConfigMap, metadata: {name: c}}]", "spec.dependencies[1].apiVersion", "v2", nil},
		"an appended one takes merges":    {nil, "dependencies: [{" + identity + ", a: 1}, {" + identity + ", b: 2}]", "spec.dependencies[1]", "{" + identity + ", a: 1, b: 2}", nil},
		"the override's when is lost": {one, "dependencies: [{" + identity + ", a: 1, when: {workloadKind: TrainJob}}]", "spec.dependencies[0].when", "null",
			[]string{"workflow.dead-condition spec.overrides[0].dependencies[0].when"}},
	} {
		t.Run(name, c.check)
	}
}

func TestOrchestrationFieldsAreReplacedWhole(t *testing.T) {
	base := []string{"spec.orchestration: {iterations: 3, target: {nodeNames: [a]}, execution: {timeoutPerJob: 1h}, diagnose: {topologyKey: a}}"}
	for name, c := range map[string]outcome{
		"target":          {base, "orchestration: {target: {nodeSelector: {a: b}}}", "spec.orchestration.target", "{nodeSelector: {a: b}}", nil},
		"diagnose":        {base, "orchestration: {diagnose: {topologyKey: b}}", "spec.orchestration.diagnose", "{topologyKey: b}", nil},
		"null keeps":      {base, "orchestration: {target: null, placement: Pinned}", "spec.orchestration.target", "{nodeNames: [a]}", nil},
		"zero is omitted": {base, "orchestration: {iterations: 0}", "spec.orchestration.iterations", "null", nil},
		"execution loses its timeout": {base, "orchestration: {execution: {maxConcurrent: 2}}", "spec.orchestration.execution", "{maxConcurrent: 2}",
			[]string{"workflow.dropped-items spec.overrides[0].orchestration.execution"}},
	} {
		t.Run(name, c.check)
	}
}
