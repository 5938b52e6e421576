package fieldpath

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Pattern names some fields by keys between dots. The key "*" stands for each item of a list, and "%" for each entry of a map.
type Pattern string

// The keys that stand for several.
const (
	EachItem  = "*"
	EachEntry = "%"
)

// Keys returns its parts. The pattern "" has none, and names the object itself.
func (p Pattern) Keys() []string {
	return strings.FieldsFunc(string(p), func(r rune) bool { return r == '.' })
}

// Each yields the fields that an object has, in order. The path of the object itself is nil.
func (p Pattern) Each(object map[string]any) iter.Seq2[*field.Path, any] {
	return func(yield func(*field.Path, any) bool) { visit(object, nil, p.Keys(), yield) }
}

func visit(value any, path *field.Path, keys []string, yield func(*field.Path, any) bool) (goesOn bool) {
	if len(keys) == 0 {
		return value == nil || yield(path, value)
	}
	entries, _ := value.(map[string]any)
	switch keys[0] {
	case EachItem:
		items, _ := value.([]any)
		for i, item := range items {
			if !visit(item, path.Index(i), keys[1:], yield) {
				return false
			}
		}
	case EachEntry:
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if !visit(entries[key], path.Child(key), keys[1:], yield) {
				return false
			}
		}
	default:
		return visit(entries[keys[0]], path.Child(keys[0]), keys[1:], yield)
	}
	return true
}

// Remove takes the fields out of an object, and their parents where that leaves those empty. The pattern's last key must be a plain one.
func (p Pattern) Remove(object map[string]any) {
	keys := p.Keys()
	if len(keys) == 0 || keys[len(keys)-1] == EachItem || keys[len(keys)-1] == EachEntry {
		return
	}
	parents := Pattern(strings.Join(keys[:len(keys)-1], "."))
	for _, parent := range parents.Each(object) {
		fields, _ := parent.(map[string]any)
		delete(fields, keys[len(keys)-1])
	}
	parents.removeIfEmpty(object)
}

func (p Pattern) removeIfEmpty(object map[string]any) {
	keys := p.Keys()
	if len(keys) == 0 {
		return
	}
	last := keys[len(keys)-1]
	for _, parent := range Pattern(strings.Join(keys[:len(keys)-1], ".")).Each(object) {
		fields, _ := parent.(map[string]any)
		if child, isObject := fields[last].(map[string]any); isObject && len(child) == 0 {
			delete(fields, last)
		}
	}
}
