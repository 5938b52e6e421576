package crd

import (
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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
				valid := len(validation.ValidateCustomResource(nil, object, schema.openAPI)) == 0
				verdicts[valid]++
				if schema.passes(object) != valid {
					t.Fatalf("the screen does not say %t of\n%s", valid, testkit.YAML(t, object))
				}
			}
		})
	}
	testkit.Equal(t, "both verdicts are common", true, verdicts[true] > 100 && verdicts[false] > 100)
}
