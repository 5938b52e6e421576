package run

import (
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Objects are built as untyped JSON, so that fields newer than Gantry survive.

// Child returns the object at a path, which it makes if it is not there.
func Child(parent map[string]any, path ...string) map[string]any {
	for _, key := range path {
		if fieldpath.At[map[string]any](parent, key) == nil {
			parent[key] = map[string]any{}
		}
		parent = parent[key].(map[string]any)
	}
	return parent
}

// objectsAt returns the items of a list, with nil for one that is no object.
func objectsAt(parent map[string]any, path ...string) []map[string]any {
	items := fieldpath.At[[]any](parent, path...)
	objects := make([]map[string]any, len(items))
	for i, item := range items {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	return fieldpath.At[string](fields, "name")
}

// upsert puts each item in the place of the first with the same key, or else at the end of the list.
func upsert(parent map[string]any, list, key string, added ...map[string]any) {
	items := fieldpath.At[[]any](parent, list)
	places := map[string]int{}
	for i, item := range slices.Backward(objectsAt(parent, list)) {
		places[fieldpath.At[string](item, key)] = i
	}
	for _, item := range added {
		id := fieldpath.At[string](item, key)
		if _, exists := places[id]; !exists {
			places[id], items = len(items), append(items, nil)
		}
		items[places[id]] = item
		parent[list] = items
	}
}

// copyMetadata adds the labels and annotations of one object to another's.
func copyMetadata(to, from map[string]any) {
	for _, key := range []string{"labels", "annotations"} {
		if added := fieldpath.At[map[string]any](from, "metadata", key); len(added) > 0 {
			maps.Copy(Child(to, "metadata", key), added)
		}
	}
}

func containersOf(podSpec map[string]any) []map[string]any {
	return slices.Concat(objectsAt(podSpec, "initContainers"), objectsAt(podSpec, "containers"))
}
