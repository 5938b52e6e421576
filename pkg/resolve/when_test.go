package resolve_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

func TestConditions(t *testing.T) {
	const miss = ""
	for when, summary := range map[string]string{
		`{}`:                                                       "<always>",
		`{platform: {}}`:                                           "platform=<any>",
		`{platform: {equals: aws}}`:                                "platform=aws",
		`{platform: {equals: AWS}}`:                                miss,
		`{platform: {in: [aws, gcp]}}`:                             "platform=in [aws,gcp]",
		`{platform: {in: [gcp]}}`:                                  miss,
		`{platform: {notIn: [gcp, oci]}}`:                          "platform=notIn [gcp,oci]",
		`{platform: {in: [aws], notIn: [aws]}}`:                    miss,
		`{platform: {equals: aws, in: [aws]}}`:                     "platform=aws",
		`{platform: {equals: aws, in: [gcp]}}`:                     miss,
		`{fabric: {equals: efa}}`:                                  "fabric=efa",
		`{fabric: {equals: roce}}`:                                 miss,
		`{workloadKind: TrainJob}`:                                 "workloadKind=TrainJob",
		`{workloadKind: MPIJob}`:                                   miss,
		`{topology: {mode: topology}}`:                             "topology.mode=topology",
		`{topology: {mode: multi-rack}}`:                           miss,
		`{topology: {domainCount: {equals: 3}}}`:                   "topology.domainCount==3",
		`{topology: {domainCount: {equals: 0}}}`:                   miss,
		`{topology: {domainCount: {greaterThan: 3}}}`:              miss,
		`{topology: {domainCount: {lessThan: 3}}}`:                 miss,
		`{topology: {domainCount: {greaterThan: 0, lessThan: 4}}}`: "topology.domainCount=>0,<4",
		`{config: {}}`:                                             miss,
		`{expression: "domainCount > 3"}`:                          miss,
		`{expression: "['a', 'aws'].exists(p, p == platform)"}`:    "expression=['a', 'aws'].exists(p, p == platform)",
		`{expression: "topologyMode == 'topology' && workloadKind == 'TrainJob'"}`:           "expression=topologyMode == 'topology' && workloa...",
		`{platform: {equals: aws}, gpuArchitecture: {equals: h100}}`:                         "gpuArchitecture=h100, platform=aws",
		`{platform: {equals: aws}, gpuArchitecture: {equals: gb200}}`:                        miss,
		`{platform: {equals: gcp}, expression: "is never compiled, as the platform misses"}`: miss,
	} {
		result, _ := run(t, Workflow(t, "spec.overrides: [{when: "+when+"}]"))
		got := miss
		if len(result.Applied) == 1 {
			got = result.Applied[0].When
		}
		Equal(t, when, summary, got)
	}
}

func TestConditionsSeeTheWorkflowBeforeAnyOverride(t *testing.T) {
	result, _ := run(t, Workflow(t,
		`spec.overrides: [{when: {}, jobTemplatePatch: [{op: remove, path: /spec/workload/trainJob}]}, {when: {workloadKind: TrainJob}}]`))
	Equal(t, "matches", 2, len(result.Applied))
}

func TestBadExpressionsEndTheResolution(t *testing.T) {
	digits := "[" + strings.Repeat("1,", 60) + "1]"
	for expression, want := range map[string]string{
		"platform ==":                  "is not valid CEL",
		"topology.mode == 'x'":         "the variables are platform",
		"platform":                     "gives string",
		"dyn(true)":                    "gives dyn",
		"1 / (domainCount-3) > 0":      "division by zero [workflow.override]",
		"platform.split('')[0] == 'a'": "does not compile",
		fmt.Sprintf("%[1]s.all(a, %[1]s.all(b, %[1]s.all(c, a+b+c > 0)))", digits): "past the CEL cost limit of 100000; use fewer or smaller loops [request.limit]",
		"[1]" + strings.Repeat(".map(x, {x: x})", 40) + ".size() > 0":              "[request.limit]",
		strings.Repeat("true && ", 600) + "true":                                   "the limit is 4096",
	} {
		result, found := run(t, Workflow(t, fmt.Sprintf("spec.overrides: [{when: {expression: %q}}]", expression)))
		Equal(t, "it fails", true, result == nil)
		Contains(t, fmt.Sprint(found), "spec.overrides[0].when.expression: ", want)
	}
}

func TestDeadConditions(t *testing.T) {
	for when, want := range map[string]string{
		`{platform: {equals: AWS}}`:                                `.platform.equals: "AWS" never occurs; did you mean "aws"?`,
		`{platform: {in: [gcp, eks]}}`:                             `.platform.in[1]: "eks" never occurs; use one of`,
		`{gpuArchitecture: {equals: H100}}`:                        `is detected as "h100"`,
		`{gpuArchitecture: {in: [NVIDIA-GB200]}}`:                  `is detected as "gb200"`,
		`{fabric: {equals: infiniband}}`:                           "use one of efa, ib, roce, tcpxo",
		`{workloadKind: trainjob}`:                                 `did you mean "TrainJob"?`,
		`{topology: {mode: multi-rack}}`:                           "use one of simple, topology",
		`{topology: {domainCount: {greaterThan: 1, lessThan: 2}}}`: "no count is >1,<2",
		`{config: {a: 1}}`:                                         ".config: never matches",
		`{platform: {equals: oci}, expression: "config.a"}`:        "is not reached on these nodes",
	} {
		_, found := run(t, Workflow(t, "spec.overrides: [{when: "+when+"}]"))
		Equal(t, when, 1, len(found))
		Contains(t, fmt.Sprint(found), want, "[workflow.dead-condition]")
	}
	result, found := run(t, Workflow(t, "spec.dependencies[0].when: {platform: {equals: gcp}}"))
	Equal(t, "a dependency's when", []string{"workflow.dead-condition spec.dependencies[0].when"}, Places(found))
	Equal(t, "the dependency stays", 1, len(result.Spec["dependencies"].([]any)))
}

func TestControllerDifferences(t *testing.T) {
	const appendArg = `jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/args/-, value: b}]`
	for override, want := range map[string]string{
		`{when: {}, orchestration: {iterations: 2}}`:                                               "",
		`{when: {platform: {equals: aws}}, ` + appendArg + `}`:                                     "",
		`{when: {}, jobTemplatePatch: [{op: add, path: /spec/stallMultiplier, value: 2}]}`:         "",
		`{when: {}, ` + appendArg + `}`:                                                            "apply this patch twice",
		`{when: {}, jobTemplatePatch: [{op: remove, path: /spec/workload/trainJob/trainer/args}]}`: "apply this patch twice",
		`{when: {platform: {notIn: [aws]}}, orchestration: {iterations: 2}}`:                       "applies it once before it knows them",
		`{when: {topology: {domainCount: {greaterThan: 1}}}, ` + appendArg + `}`:                   "domainCount of 0 when the controller creates Jobs",
		`{when: {expression: "6 / domainCount == 2"}}`:                                             "fails in the controller",
	} {
		w, _ := resolve.Parse(Workflow(t, "$trainer.args: [a]", "spec.overrides: ["+override+"]"), nil)
		found := w.ControllerDifferences(awsH100)
		Equal(t, override, min(1, len(want)), len(found))
		Contains(t, fmt.Sprint(found), want)
	}
}
