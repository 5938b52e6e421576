package crd

import (
	"fmt"
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestNarrowSchemasDoWhatTheWholeOneDoes(t *testing.T) {
	workflow := testkit.Workflow(t, "$trainer.env: [{name: A}, {name: A}]", "spec.dependencies[0].metadata: {name: a/b}")
	trainingRuntime := testkit.Get(testkit.Workflow(t, "$pod.containers[0].ports: [{containerPort: 1}, {containerPort: 1}]"), "spec.dependencies[0]").(map[string]any)
	outcome := func(s *Schema, object map[string]any) (decoded map[string]any, faults []string) {
		decoded = runtime.DeepCopyJSON(object)
		faults = s.Decode(decoded)
		for _, err := range s.Validate(decoded) {
			faults = append(faults, err.Error())
		}
		return decoded, slices.Sorted(slices.Values(faults))
	}
	var standIns Set
	for _, object := range []map[string]any{workflow, trainingRuntime} {
		narrowed := standIns.Schema((&unstructured.Unstructured{Object: object}).GroupVersionKind())
		whole := *narrowed
		whole.defaults, whole.embedded, whole.uniqueLists = whole.Structural, whole.Structural, whole.Structural
		whole.createRules = whole.rules
		_, faults := outcome(narrowed, object)
		testkit.Contains(t, fmt.Sprint(faults), "Duplicate value")

		testkit.EveryField(object, func(replace func(any)) {
			for _, value := range []any{nil, "text", []any{map[string]any{}}, map[string]any{}} {
				replace(value)
				want, wantFaults := outcome(&whole, object)
				got, gotFaults := outcome(narrowed, object)
				testkit.Equal(t, "the decoded object", want, got)
				testkit.Equal(t, "its faults", wantFaults, gotFaults)
			}
		})
	}
}

func TestACreateIsHeldToEveryRuleThatNeedsNoOldObject(t *testing.T) {
	var definition apiextensionsv1.CustomResourceDefinition
	testkit.NoError(t, yaml.Unmarshal([]byte(`spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, x-kubernetes-validations: [
  {rule: self > 1, message: always}, {rule: self == oldSelf, message: on updates}, {rule: oldSelf.hasValue(), optionalOldSelf: true, message: on creates}]}}}}}]}`), &definition))
	schema, err := New(&definition, "v1")
	testkit.NoError(t, err)
	details := func(errs field.ErrorList) (all []string) {
		for _, err := range errs {
			all = append(all, err.Detail)
		}
		return all
	}
	object, old := map[string]any{"size": int64(1)}, map[string]any{"size": int64(2)}
	testkit.Equal(t, "a create", []string{"always", "on creates"}, details(schema.Validate(object)))
	testkit.Equal(t, "an update", []string{"on updates"}, details(schema.Frozen(object, old)))
}
