package bench

// Inputs of any size. word makes one unlike any other, so that no cache has seen it.

import (
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var words atomic.Int64

func word() string { return fmt.Sprint("w", words.Add(1)) }

func listOf(b *testing.B, n int, format string) []any {
	list := make([]any, n)
	for i := range list {
		list[i] = Value(b, fmt.Sprintf(format, word()))
	}
	return list
}

// withOverrides has n overrides that all match, by CEL, and all change the spec.
func withOverrides(b *testing.B, n int) map[string]any {
	w := Workflow(b, harness.On("aws"))
	Set(w, "spec.overrides", listOf(b, n, `{when: {expression: 'platform != "%[1]s"'}, `+Trainer("{image: 'example.com/a:%[1]s'}")+"}"))
	return w
}

// withDependencies has a runtime, and ConfigMaps for the rest.
func withDependencies(b *testing.B, n int) map[string]any {
	w := Workflow(b, harness.On("aws"))
	Set(w, "spec.dependencies", append(Get(w, "spec.dependencies").([]any), listOf(b, n-1, "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}")...))
	return w
}

// withSubschemas counts the root among them.
func withSubschemas(b *testing.B, n int, edits ...string) map[string]any {
	template := Template(b, edits...)
	properties := map[string]any{}
	for range n - 1 {
		name := word()
		properties[name] = map[string]any{"type": "string", "title": name, "default": name, "maxLength": int64(64)}
	}
	Set(template, "spec.configSchema.properties", properties)
	return template
}

// withClaim has pods that each claim a device of the class nic.
func withClaim(b *testing.B) map[string]any {
	return Workflow(b, harness.On("aws"), "$pod.resourceClaims: [{name: nic, resourceClaimTemplateName: nics}]", `spec.dependencies[1]: {
  apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: nics}, spec: {spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: nic}}]}}}}`)
}

// withCustomRules is a policy of n rules on a run's pods. The last one always warns.
func withCustomRules(n int) string {
	policy := "custom:\n"
	for i := 1; i <= n; i++ {
		policy += fmt.Sprintf("- {id: custom.r%d, kinds: [Workflow], action: warn, message: m, expression: 'pods.size() + %[1]d <= %d'}\n", i, n)
	}
	return policy
}
