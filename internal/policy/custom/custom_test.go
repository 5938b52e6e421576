package custom_test

import (
	"fmt"
	"testing"

	"github.com/gantry-admission/gantry/internal/policy/custom"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func ruleOf(t *testing.T, condition string) *custom.Rule {
	compiled, err := custom.CompileCondition(condition)
	NoError(t, err)
	return &custom.Rule{Condition: compiled, Message: "is too large"}
}

func TestAMistakeIsFoundWhenTheRuleIsCompiled(t *testing.T) {
	for condition, want := range map[string]string{
		"run.gpus <":                       "in line 1 and column 11",
		"runs.gpus < 8":                    "undeclared reference to 'runs'",
		"pods.all(p, !p.spec.hostNetwrok)": "undefined field 'hostNetwrok'",
		"run.gpus":                         "it must give true or false",
	} {
		_, err := custom.CompileCondition(condition)
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestFieldsThatAreReadWithoutATest(t *testing.T) {
	for condition, want := range map[string]string{
		"object.spec.colour == 'red'":                                     "[object.spec.colour]",
		"object.metadata.labels['team'] == 'a'":                           "[object.metadata.labels object.metadata.labels.team]",
		"'team' in object.metadata.labels":                                "[object.metadata.labels]",
		"pods.all(p, !p.spec.hostNetwork)":                                "[p.spec.hostNetwork]",
		"!has(object.spec.colour) || object.spec.colour == 'red'":         "[]",
		"object.spec.?size.?gpus.hasValue() && object.spec.size.gpus > 1": "[]",
		"object.metadata.?labels['team'].orValue('') != ''":               "[]",
		"'team' in namespaceObject.metadata.labels":                       "[]",
		"run.gpus < 8 && object.metadata.name.startsWith('a')":            "[]",
	} {
		Equal(t, condition, want, fmt.Sprint(ruleOf(t, condition).Condition.UntestedFields))
	}
}

func TestABrokenRuleNamesItsOwner(t *testing.T) {
	rule := ruleOf(t, "object.spec.colour == 'red'")
	rule.Owner = "#platform"
	Contains(t, rule.Judge(t.Context(), custom.Variables{}.With(custom.View{Object: Object(t, "spec: {}")})).Fault, "; ask #platform to mend it")
}

func TestWhatARuleMakesOfAView(t *testing.T) {
	const askTheOwner = "; ask the owner of the cluster's Gantry policy to mend it"
	vars := custom.Variables{}.With(custom.View{
		Object: Object(t, "spec: {size: 3, token: hunter2}"), GPUs: new(int64(16)),
		Facts: []fleet.Facts{{Platform: "aws", Architecture: "h100"}, {Platform: "gcp", Architecture: "h100"}},
	})
	for condition, want := range map[string]custom.Outcome{
		"run.gpus <= 16":                  {},
		"run.gpus < 16":                   {Fault: "is too large"},
		"run.nodes < 2":                   {Undecided: true},
		"run.nodes < 2 || run.gpus == 16": {},
		"size(pods) == 1":                 {Undecided: true},
		"facts.gpuArchitecture == 'h100'": {},
		"facts.platform == 'aws'":         {Undecided: true},
		"object.spec.colour == 'red'":     {Fault: `the rule is broken: it reads "colour", which this object does not set` + askTheOwner},
		"object.spec[object.spec.token]":  {Fault: "the rule is broken: it fails on a value that it reads" + askTheOwner},
		"object.spec.size":                {Fault: "the rule is broken: it gives int, and not true or false" + askTheOwner},
	} {
		Equal(t, condition, want, ruleOf(t, condition).Judge(t.Context(), vars))
	}
}

func TestAMessageThatFailsFallsBackOnTheFixedOne(t *testing.T) {
	vars := custom.Variables{}.With(custom.View{Object: Object(t, "spec: {size: 3}")})
	for expression, want := range map[string]string{"'is ' + string(object.spec.size)": "is 3", "object.spec.colour": "is too large"} {
		rule := ruleOf(t, "false")
		var err error
		rule.MessageExpression, err = custom.CompileMessage(expression)
		NoError(t, err)
		Equal(t, expression, want, rule.Judge(t.Context(), vars).Fault)
	}
}

func TestTheGroundsOfARuleChangeOnlyWithWhatItReads(t *testing.T) {
	const object = "spec: {size: 3, colour: red, parts: [{name: a, size: 1}]}"
	for _, c := range []struct {
		condition, edit string
		isChanged       bool
	}{
		{"object.spec.size < 2", "spec.size: 4", true},
		{"object.spec.size < 2", "spec.colour: blue", false},
		{"object.spec['size'] < 2", "spec.colour: blue", false},
		{"!has(object.spec.size)", "spec.size: 4", false},
		{"!has(object.spec.size)", "spec.size: ~", true},
		{"object.spec.parts.all(p, p.size > 1)", "spec.parts[0].name: b", false},
		{"object.spec.parts.all(p, p.size > 1)", "spec.parts[1]: {size: 1}", true},
		{"object.spec[object.spec.colour] < 2", "spec.parts: []", true},
	} {
		grounds := func(edits ...string) string {
			return ruleOf(t, c.condition).Grounds(custom.Variables{custom.VarObject: Object(t, object, edits...)})
		}
		Equal(t, c.condition+" after "+c.edit, c.isChanged, grounds() != grounds(c.edit))
	}
}
