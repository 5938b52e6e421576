package resolve_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

var awsH100 = fleet.Facts{Platform: "aws", Architecture: "h100", Fabric: "efa", TopologyMode: "topology", DomainCount: 3}

// run resolves for awsH100, and checks that the input is left alone.
func run(t *testing.T, workflow map[string]any) (*resolve.Result, []finding.Finding) {
	t.Helper()
	before := runtime.DeepCopyJSON(workflow)
	defer func() { Equal(t, "the input", before, workflow) }()
	w, found := resolve.Parse(workflow, nil)
	if w == nil {
		return nil, found
	}
	result, more := w.Resolve(awsH100)
	return result, append(found, more...)
}

// outcome is a test of one override that always matches.
type outcome struct {
	base     []string // edits of the Workflow
	override string
	path     string
	want     string // YAML of the value at path, or "fails"
	findings []string
}

func (c outcome) check(t *testing.T) {
	result, found := run(t, Edit(t, Workflow(t, c.base...), "spec.overrides: [{when: {}, "+c.override+"}]"))
	Equal(t, "findings", c.findings, Places(found))
	Equal(t, "it fails", c.want == "fails", result == nil)
	if result != nil {
		Equal(t, c.path, YAML(t, []any{Value(t, c.want)}), YAML(t, []any{Get(map[string]any{"spec": result.Spec}, c.path)}))
	}
}

func Example() {
	var workflow map[string]any
	_ = json.Unmarshal([]byte(`{"spec": {
		"jobTemplate": {"spec": {"workload": {"trainJob": {"trainer": {"numNodes": 2}}}}},
		"overrides": [{"when": {"platform": {"equals": "aws"}}, "orchestration": {"iterations": 3}}]
	}}`), &workflow)

	w, _ := resolve.Parse(workflow, nil)
	result, _ := w.Resolve(fleet.Facts{Platform: "aws", Architecture: "h100"})
	fmt.Println(result.Spec["orchestration"], result.Check())
	fmt.Println(result.Annotations[resolve.AnnotationApplied])
	// Output:
	// map[execution:map[] iterations:3] []
	// [{"index":0,"when":"platform=aws","patches":"orchestration"}]
}

func TestOverridesApplyInOrderOnTopOfEachOther(t *testing.T) {
	result, _ := run(t, Workflow(t, `spec.overrides: [
  {when: {}, `+Trainer("{args: [a]}")+`, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: b}]},
  {when: {platform: {equals: gcp}}, `+Trainer("{args: [never]}")+`},
  {when: {}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: c}]}]`))
	Equal(t, "args", []any{"a", "b", "c"}, Get(map[string]any{"spec": result.Spec}, "$trainer.args"))
	Equal(t, "overrides", nil, result.Spec["overrides"])
}

func TestAnnotations(t *testing.T) {
	result, _ := run(t, Workflow(t, `spec.overrides: [
  {when: {platform: {equals: gcp}}},
  {when: {}},
  {when: {topology: {domainCount: {greaterThan: 1, lessThan: 5}}, expression: "true && true"}, jobTemplate: {}, jobTemplatePatch: [],
   dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}], orchestration: {}}]`))
	Equal(t, "annotations", map[string]string{
		"nvcrectl.nvidia.com/detected-platform":         "aws",
		"nvcrectl.nvidia.com/detected-gpu-architecture": "h100",
		"nvcrectl.nvidia.com/applied-overrides": `[{"index":1,"when":"\u003calways\u003e","patches":"none","noOp":true},` +
			`{"index":2,"when":"topology.domainCount=\u003e1,\u003c5, expression=true \u0026\u0026 true","patches":"jobTemplate, jobTemplatePatch, 1 dependencies, orchestration"}]`,
	}, result.Annotations)
}

func TestFabricIsStampedOnlyWhereItIsAskedForAndVaries(t *testing.T) {
	for _, c := range []struct{ when, arch, want string }{
		{when: "{fabric: {equals: efa}}", arch: "gb300", want: "roce"}, {when: "{fabric: {equals: efa}}", arch: "h100", want: ""},
		{when: "{}", arch: "gb300", want: ""},
	} {
		w, _ := resolve.Parse(Workflow(t, "spec.overrides: [{when: "+c.when+"}]"), nil)
		result, _ := w.Resolve(fleet.Facts{Platform: "aws", Architecture: c.arch, Fabric: "roce"})
		Equal(t, fmt.Sprint(c), c.want, result.Annotations[resolve.AnnotationFabric])
	}
}

func TestWrongTypesNameTheFieldAndTheFix(t *testing.T) {
	for edit, want := range map[string]string{
		`spec: 7`:                                        "spec: must be an object, not a number",
		`$trainer.numNodes: "8"`:                         "numNodes: must be an integer, not a string; write it without quotes",
		`$trainer.numNodes: 1.5`:                         "numNodes: must be a whole number",
		`$trainer.numNodes: 99999999999`:                 "numNodes: is out of range",
		`$trainer.args: [1]`:                             "args[0]: must be a string, not a number; put it in quotes",
		`$trainer.resourcesPerNode.limits.cpu: lots`:     "limits[cpu]: must be a quantity",
		`spec.orchestration.execution.timeoutPerJob: 2d`: `timeoutPerJob: "2d" is not a duration`,
		`spec.dependencies[0].metadata: []`:              "spec.dependencies[0].metadata: must be an object, not a list",
		`spec.overrides: {}`:                             "spec.overrides: must be a list, not an object [workflow.override]",
		`spec.overrides: [{when: {platform: aws}}]`:      "spec.overrides[0].when.platform: must be an object, not a string",
		`metadata.annotations.a: true`:                   "metadata.annotations[a]: must be a string",
	} {
		result, found := run(t, Workflow(t, edit))
		Equal(t, edit, true, result == nil)
		Contains(t, fmt.Sprint(found), want)
	}
}

func TestOriginsPointAtTheManifest(t *testing.T) {
	result, _ := run(t, Workflow(t, "$trainer.args: [a]", `spec.overrides: [
  {when: {}, `+Trainer("{resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}")+`},
  {when: {}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: b}]},
  {when: {}, dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}]`))
	const trainer = "spec.jobTemplate.spec.workload.trainJob.trainer"
	for path, want := range map[string]string{
		trainer + ".resourcesPerNode.limits[nvidia.com/gpu]": "spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.resourcesPerNode.limits[nvidia.com/gpu]: bad []",
		trainer + ".args[1]":                 trainer + ".args[1]: bad (changed by spec.overrides[1].jobTemplatePatch) []",
		trainer + ".args[0]":                 trainer + ".args[0]: bad []",
		"spec.dependencies[1].metadata.name": "spec.overrides[2].dependencies[0].metadata.name: bad []",
		"spec.dependencies[10]":              "spec.dependencies[10]: bad []",
	} {
		Equal(t, path, want, result.Origins.Attribute(finding.Finding{Path: path, Problem: "bad"}).String())
	}
}

func FuzzResolve(f *testing.F) {
	for _, overrides := range []string{
		`[{"when":{"expression":"domainCount > 1"},"jobTemplate":{"spec":{"$patch":"replace","thresholds":{"a":"1"}}}}]`,
		`[{"when":{},"jobTemplate":{"$retainKeys":["spec"],"spec":{"$setElementOrder/x":[1]},"metadata":{"finalizers":["a"]}}}]`,
		`[{"when":{},"jobTemplatePatch":[{"op":"copy","from":"/spec","path":"/spec/x"},{"op":"move","from":"/spec/x","path":""}]}]`,
		`[{"when":{},"dependencies":[{"apiVersion":"v1","kind":"A","when":{},"x":[{"name":"a"},null]}],"orchestration":{"iterations":0}}]`,
	} {
		f.Add([]byte(overrides))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var overrides any
		if json.Unmarshal(encoded, &overrides) != nil {
			return
		}
		workflow := Workflow(t, "spec.gangScheduler: {schedulerName: kai}")
		Set(workflow, "spec.overrides", overrides)
		result, found := run(t, workflow)
		if result == nil {
			Equal(t, "a failure has a finding", true, len(found) > 0)
			return
		}
		result.Check()
		again, _ := run(t, map[string]any{"spec": result.Spec})
		Equal(t, "resolving the result again", result.Spec, again.Spec)
	})
}

func TestOneResolutionLeavesNoTraceInTheNext(t *testing.T) {
	workflow := Workflow(t, `spec.overrides: [
  {when: {gpuArchitecture: {equals: h100}}, `+Trainer("{args: [a], numNodes: 3, numProcPerNode: 2, odd: field}")+`},
  {when: {platform: {equals: aws}}, `+Trainer("{args: [b]}")+`},
  {when: {platform: {equals: gcp}}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: c}]}]`)
	type answer struct {
		Result   *resolve.Result
		Findings []finding.Finding
	}
	shared, _ := resolve.Parse(workflow, nil)
	var want, got []answer
	for _, platform := range []string{"aws", "gcp", "onprem", "aws"} {
		for _, architecture := range []string{"h100", "a100"} {
			facts := fleet.Facts{Platform: platform, Architecture: architecture}
			fresh, _ := resolve.Parse(workflow, nil)
			var alone, inTurn answer
			alone.Result, alone.Findings = fresh.Resolve(facts)
			inTurn.Result, inTurn.Findings = shared.Resolve(facts)
			want, got = append(want, alone), append(got, inTurn)
		}
	}
	Equal(t, "the answers", want, got)
	Equal(t, "the args on gcp", []any{"a", "c"}, Get(map[string]any{"spec": got[2].Result.Spec}, "$trainer.args"))
}
