package crd

import (
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// trimmer copies an invalid value without its faulty items beyond the first
// hundred, since the OpenAPI library compares each error with all before it.
type trimmer struct{ faults int }

func (t *trimmer) hasEnough() bool { return t.faults >= finding.MaxPerRule }

func (t *trimmer) trim(value any, s *screen) any {
	switch value := value.(type) {
	case []any:
		if s.prepared().items != nil {
			return t.trimList(value, s.items)
		}
	case map[string]any:
		return t.trimObject(value, s.prepared())
	}
	return value
}

func (t *trimmer) trimList(items []any, ofItem *screen) []any {
	kept := slices.Clone(items)
	for i, item := range items {
		if i > 0 && t.hasEnough() {
			return kept[:i]
		}
		if !ofItem.isValid(item) {
			t.faults++
			kept[i] = t.trim(item, ofItem)
		}
	}
	return kept
}

func (t *trimmer) trimObject(fields map[string]any, s *screen) map[string]any {
	kept := maps.Clone(fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch declared := s.fields[name]; {
		case declared != nil:
			kept[name] = t.trim(fields[name], declared)
		case s.otherFields == nil || s.otherFields.isValid(fields[name]):
		case t.hasEnough():
			delete(kept, name)
		default:
			t.faults++
			kept[name] = t.trim(fields[name], s.otherFields)
		}
	}
	return kept
}
