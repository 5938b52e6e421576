package workloads

import (
	"maps"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/stack"
)

// sample returns a value with every field of a schema, but for those of pod templates and other types of Kubernetes.
func sample(schema apiextensionsv1.JSONSchemaProps) any {
	_, isPodSpec := schema.Properties["containers"]
	switch {
	case isPodSpec:
		return map[string]any{"containers": []any{map[string]any{"name": "a", "image": "a:1", "resources": map[string]any{"limits": map[string]any{"nvidia.com/gpu": "1"}}}}}
	case schema.Type == "object":
		fields := map[string]any{}
		for name, property := range schema.Properties {
			fields[name] = sample(property)
		}
		return fields
	case schema.Type == "array":
		return []any{sample(*schema.Items.Schema)}
	case schema.Type == "boolean":
		return true
	case schema.Type == "string":
		return "1"
	}
	return int64(1)
}

func TestCheckKnowsEveryFieldOfTheOperatorsCRDs(t *testing.T) {
	u, compared := user(t), 0
	for _, crd := range stack.OperatorCRDs() {
		i := slices.IndexFunc(Shapes, func(shape Shape) bool { return shape.Kind == crd.Spec.Names.Kind })
		if i < 0 || Shapes[i].Kind == "Job" { // that is the Workflow controller's own kind
			continue
		}
		object := Shapes[i].Workload(t, 1)
		for _, version := range crd.Spec.Versions {
			if object["apiVersion"] == crd.Spec.Group+"/"+version.Name {
				full := sample(version.Schema.OpenAPIV3Schema.Properties["spec"]).(map[string]any)
				maps.DeleteFunc(full, func(key string, _ any) bool { return strings.HasSuffix(key, "ReplicaSpecs") })
				maps.Copy(object["spec"].(map[string]any), full)
				compared++
			}
		}
		Set(object, "spec.misspelt", true)
		stdout, _, _ := u.Gantry(object, "check", "-")
		Equal(t, "the unknown fields in\n"+stdout, 1, strings.Count(stdout, "[preflight.unknown-field]"))
	}
	Equal(t, "kinds", 7, compared)
}
