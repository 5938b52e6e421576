package crd_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestWhatAnUnknownFieldMeans(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, spec: {acessModes: []}}"
	for name, c := range map[string]struct {
		object     map[string]any
		path, want string
	}{
		"misspelt":          {object: Workflow(t, "spec.overides: []"), path: "spec.overides", want: `did you mean "overrides"?`},
		"misspelt metadata": {object: Workflow(t, "metadata.lables: {}"), path: "metadata.lables", want: `did you mean "labels"?`},
		"indented too little": {
			object: Workflow(t, "spec.overrides: [{when: ~, platform: {}}]"), path: "spec.overrides[0].platform",
			want: "it belongs under when, so indent it more",
		},
		"indented too much": {
			object: Workflow(t, "spec.orchestration.overrides: []"), path: "spec.orchestration.overrides",
			want: "it belongs under spec, so indent it less",
		},
		"of a built-in kind": {object: Object(t, claim), path: "spec.acessModes", want: `did you mean "accessModes"?`},
		"like no other":      {object: Workflow(t, "spec.colour: red"), path: "spec.colour", want: ""},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "what was meant", c.want, crd.Meant(&unstructured.Unstructured{Object: c.object}, c.path))
		})
	}
}

func TestOnlyTheFirstFaultyItemsAreNamed(t *testing.T) {
	args := slices.Concat(slices.Repeat([]any{"sound"}, 500), slices.Repeat([]any{true}, 5000))
	workflow := Workflow(t)
	Set(workflow, "$trainer.args", args)
	errs := crd.Workflow().Validate(workflow)
	Equal(t, "errors, with one for the rules that were not tried", 101, len(errs))
	Contains(t, errs[0].Field, "args[500]")
}
