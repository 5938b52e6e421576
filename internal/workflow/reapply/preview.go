package reapply

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Client-side `kubectl diff` sends the patch of an apply as a dry-run, but without
// its new copy of the manifest. The request is the stored object with all of the
// manifest's values on top, so the manifest is what the last one had and what differs.

// previewed returns nil for a dry-run that brings its own copy of the manifest.
func previewed(workflow, old map[string]any, schema *crd.Schema) *Manifest {
	text, _ := annotation(workflow, corev1.LastAppliedConfigAnnotation)
	before, _ := annotation(old, corev1.LastAppliedConfigAnnotation)
	last := lastApplied(workflow, schema)
	if text != before || last == nil {
		return nil
	}
	spec := fieldpath.At[map[string]any](workflow, "spec")
	withoutDefaults := fieldpath.At[map[string]any](kubectlCopy(workflow), "spec")
	m := &Manifest{
		spec:        sentFields(spec, fieldpath.At[map[string]any](old, "spec"), withoutDefaults),
		Overrides:   withNullsOf(spec["overrides"], last.Overrides),
		Annotations: last.Annotations,
	}
	// A field that is new in the manifest, with the value that an override gave it, differs in nothing.
	otherwise := *m
	otherwise.spec = spec
	m.Otherwise = &otherwise
	return m
}

func sentFields(request, stored, last map[string]any) map[string]any {
	sent := map[string]any{}
	for key, value := range request {
		_, inLast := last[key]
		if !inLast && reflect.DeepEqual(value, stored[key]) {
			continue
		}
		if fields, isObject := value.(map[string]any); isObject {
			value = sentFields(fields, fieldpath.At[map[string]any](stored, key), fieldpath.At[map[string]any](last, key))
		}
		sent[key] = value
	}
	return sent
}

// withNullsOf puts back the nulls that kubectl strips, where the last manifest had them.
func withNullsOf(value, last any) any {
	switch value := value.(type) {
	case map[string]any:
		lastFields, _ := last.(map[string]any)
		restored := maps.Clone(value)
		for key, lastChild := range lastFields {
			child, present := value[key]
			if present || lastChild == nil {
				restored[key] = withNullsOf(child, lastChild)
			}
		}
		return restored
	case []any:
		lastItems, _ := last.([]any)
		restored := make([]any, len(value))
		for i, item := range value {
			restored[i] = withNullsOf(item, counterpart(item, i, lastItems))
		}
		return restored
	}
	return value
}

// maxMoved is how far an item is looked for around its old place.
const maxMoved = 8

// counterpart returns the last manifest's version of a list item: a nearby one
// that is the same but for nulls, or else the one in its place.
func counterpart(item any, index int, lastItems []any) any {
	if _, isObject := item.(map[string]any); !isObject {
		return nil
	}
	for i := max(0, index-maxMoved); i < min(len(lastItems), index+maxMoved+1); i++ {
		if reflect.DeepEqual(item, withoutNulls(lastItems[i])) {
			return lastItems[i]
		}
	}
	if index < len(lastItems) {
		return lastItems[index]
	}
	return nil
}
