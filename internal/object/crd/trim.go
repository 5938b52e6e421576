package crd

import (
	"maps"
	"slices"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// trimmer copies an invalid value without its faulty items beyond the first
// hundred, since the OpenAPI library compares each error with all before it.
type trimmer struct{ faults int }

func (t *trimmer) hasEnough() bool { return t.faults >= finding.MaxPerRule }

func (t *trimmer) trim(value any, s spec.Schema) any {
	switch value := value.(type) {
	case []any:
		if s.Items != nil && s.Items.Schema != nil {
			return t.trimList(value, *s.Items.Schema)
		}
	case map[string]any:
		return t.trimObject(value, s)
	}
	return value
}

func (t *trimmer) trimList(items []any, s spec.Schema) []any {
	passes, kept := newScreen(s), slices.Clone(items)
	for i, item := range items {
		if i > 0 && t.hasEnough() {
			return kept[:i]
		}
		if !passes(item) {
			t.faults++
			kept[i] = t.trim(item, s)
		}
	}
	return kept
}

func (t *trimmer) trimObject(fields map[string]any, s spec.Schema) map[string]any {
	kept := maps.Clone(fields)
	var passes screen
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		passes = newScreen(*s.AdditionalProperties.Schema)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch property, isDeclared := s.Properties[name]; {
		case isDeclared:
			kept[name] = t.trim(fields[name], property)
		case passes == nil || passes(fields[name]):
		case t.hasEnough():
			delete(kept, name)
		default:
			t.faults++
			kept[name] = t.trim(fields[name], *s.AdditionalProperties.Schema)
		}
	}
	return kept
}
