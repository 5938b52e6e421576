package crd

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// withEveryPass returns a schema's outcome as the API server gets to it: by each pass, on all of the schema.
func withEveryPass(s *Schema) func(object map[string]any) (map[string]any, []string) {
	whole := *s
	whole.forms = func() (*forms, error) {
		all := s.Structural()
		return &forms{whole: all, defaults: all, embedded: all, uniqueLists: all, createRules: s.form().rules}, nil
	}
	const every = ^passes(0)
	return func(object map[string]any) (map[string]any, []string) {
		decoded := runtime.DeepCopyJSON(object)
		unknown := whole.decode(decoded, every)
		return decoded, faultsOf(unknown, whole.validate(decoded, every))
	}
}

func faultsOf(unknown []string, errs field.ErrorList) []string {
	for _, err := range errs {
		unknown = append(unknown, err.Error())
	}
	return slices.Sorted(slices.Values(unknown))
}

func TestNoShortcutChangesTheOutcome(t *testing.T) {
	const env, ports = "$trainer.env: [{name: A}, {name: text}]", "$pod.containers[0].ports: [{containerPort: 1, protocol: TCP}, {containerPort: 2}]"
	workflow := testkit.Workflow(t, env, ports, "spec.dependencies[0].metadata.labels: {a: b}", "spec.overrides: [{when: {}, jobTemplatePatch: [{op: add}]}]")
	trainJob := testkit.Object(t, "{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: a}}")
	trainJob["spec"] = runtime.DeepCopyJSONValue(testkit.Get(workflow, "$trainJob"))
	trainingRuntime := runtime.DeepCopyJSONValue(testkit.Get(workflow, "spec.dependencies[0]")).(map[string]any)

	var standIns Set
	var seen strings.Builder
	for _, object := range []map[string]any{workflow, trainJob, trainingRuntime} {
		s := standIns.Schema((&unstructured.Unstructured{Object: object}).GroupVersionKind())
		expected := withEveryPass(s)
		s.Decode(object) // so that each pass is needed for the one change alone
		testkit.EveryField(object, func(replace func(any)) {
			for _, value := range []any{nil, "text", "a/b", int64(1), []any{map[string]any{}}, map[string]any{}, map[string]any{"odd": "field"}} {
				replace(value)
				want, wantFaults := expected(object)
				got := runtime.DeepCopyJSON(object)
				unknown := s.Decode(got)
				testkit.Equal(t, "the decoded object", want, got)
				testkit.Equal(t, "its faults", wantFaults, faultsOf(unknown, s.Validate(got)))
				testkit.Equal(t, "the faults of a dry-run", wantFaults, faultsOf(s.Judge(object)))
				fmt.Fprint(&seen, wantFaults)
			}
		})
	}
	for _, fault := range []string{"Duplicate value", "RFC 1035", "dependencies[0].metadata.name", "dependencies[0].metadata.odd", "trainer.odd"} {
		testkit.Contains(t, seen.String(), fault)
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
