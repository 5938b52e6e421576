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
