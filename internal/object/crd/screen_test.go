package crd

import (
	"fmt"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestTheScreenAgreesWithTheAPIServersValidator(t *testing.T) {
	workflow := testkit.Object(t, testkit.File(t, testkit.Root("examples", "workflow.yaml")), "$job.workloadMetadata.labels.a: b", "$job.stallMultiplier: 2", "spec.orchestration.placement: Pinned")
	runtime := testkit.Edit(t, testkit.Get(testkit.Workflow(t), "spec.dependencies[0]").(map[string]any), "spec.mlPolicy.numNodes: 1")
	verdicts := map[bool]int{}
	var standIns Set
	for _, object := range []map[string]any{workflow, runtime, testkit.Object(t, testkit.File(t, testkit.Root("examples", "template.yaml")))} {
		schema := standIns.Schema((&unstructured.Unstructured{Object: object}).GroupVersionKind())
		testkit.EveryField(object, func(replace func(any)) {
			for _, value := range []any{nil, "", "text", int64(-1), int64(1 << 40), 0.5, true, []any{}, []any{nil}, map[string]any{}, map[string]any{"a": true}} {
				replace(value)
				valid := len(validation.ValidateCustomResource(nil, object, schema.openAPI())) == 0
				verdicts[valid]++
				if schema.screen.isValid(object) != valid {
					t.Fatalf("the screen does not say %t of\n%s", valid, testkit.YAML(t, object))
				}
			}
		})
	}
	testkit.Equal(t, "both verdicts are common", true, verdicts[true] > 100 && verdicts[false] > 100)
}

func TestTheScreenKnowsSizesAndRemembersOnlySoundValues(t *testing.T) {
	for text, values := range map[string][]any{
		`{type: string, minLength: 1, maxLength: 2}`:         {"", "é", "éé", "abc"},
		`{type: array, minItems: 1, maxItems: 1}`:            {[]any{}, []any{"a"}, []any{"a", "b"}},
		`{type: object, minProperties: 1, maxProperties: 1}`: {map[string]any{}, map[string]any{"a": "b"}, map[string]any{"a": "b", "c": "d"}},
		`{type: string, enum: ["1"]}`:                        {"1", int64(1), "2"},
		`{type: integer, minimum: 1}`:                        {int64(1), int64(0), "1", true},
	} {
		var schema spec.Schema
		testkit.NoError(t, yaml.Unmarshal([]byte(text), &schema))
		var props apiextensionsv1.JSONSchemaProps
		testkit.NoError(t, yaml.Unmarshal([]byte(text), &props))
		s := &screen{schema: &props}
		for _, value := range slices.Concat(values, values) {
			valid := validate.AgainstSchema(&schema, value, strfmt.Default) == nil
			testkit.Equal(t, fmt.Sprint(value, " as ", text), valid, s.isValid(value))
		}
	}
}
