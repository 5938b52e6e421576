package untyped

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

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

// OwnChild is Child for a parent that shares what is within it. It puts a copy in the place of each object along the path.
func OwnChild(parent map[string]any, path ...string) map[string]any {
	for _, key := range path {
		parent[key] = maps.Clone(fieldpath.At[map[string]any](parent, key))
		parent = Child(parent, key)
	}
	return parent
}

// ObjectsAt returns the items of a list, with nil for one that is no object.
func ObjectsAt(parent map[string]any, path ...string) []map[string]any {
	items := fieldpath.At[[]any](parent, path...)
	objects := make([]map[string]any, len(items))
	for i, item := range items {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}

// NameOf returns the name of a list item, such as a container.
func NameOf(item any) string {
	fields, _ := item.(map[string]any)
	return fieldpath.At[string](fields, "name")
}

// Upsert puts each item in the place of the first with the same key, or else at the end of the list.
func Upsert(parent map[string]any, list, key string, added ...map[string]any) {
	items := fieldpath.At[[]any](parent, list)
	places := map[string]int{}
	for i, item := range slices.Backward(ObjectsAt(parent, list)) {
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

// CopyMetadata adds the labels and annotations of one object to another's, in new maps.
func CopyMetadata(to, from map[string]any) {
	for _, key := range []string{"labels", "annotations"} {
		added := fieldpath.At[map[string]any](from, "metadata", key)
		if len(added) == 0 {
			continue
		}
		own := fieldpath.At[map[string]any](to, "metadata", key)
		merged := make(map[string]any, len(own)+len(added))
		maps.Copy(merged, own)
		maps.Copy(merged, added)
		Child(to, "metadata")[key] = merged
	}
}

// ContainersOf returns the init containers and the containers of a pod.
func ContainersOf(podSpec map[string]any) []map[string]any {
	return slices.Concat(ObjectsAt(podSpec, "initContainers"), ObjectsAt(podSpec, "containers"))
}

// MountedVolumes returns the names of the volumes that a pod's containers mount.
func MountedVolumes(podSpec map[string]any) sets.Set[string] {
	names := sets.New[string]()
	for _, container := range ContainersOf(podSpec) {
		for _, mount := range ObjectsAt(container, "volumeMounts") {
			names.Insert(NameOf(mount))
		}
	}
	return names
}

// Names returns the metadata.name of each object.
func Names(objects []map[string]any) (names []string) {
	for _, fields := range objects {
		names = append(names, fieldpath.At[string](fields, "metadata", "name"))
	}
	return names
}
