package resolve

// The patch library reads and writes text, and reads it anew at each level that it goes down.
// So it is given only the innermost field that holds all which a patch names.

import (
	"maps"
	"strings"
)

// pointerKeys are the fields of an operation that name a place.
var pointerKeys = []string{"path", "from"}

// patchPart is false where the patch needs the whole template, or fails.
func patchPart(template map[string]any, operations []any) (_ map[string]any, ok bool) {
	keys := innermostField(template, pointersOf(operations))
	if keys == nil {
		return nil, false
	}
	parents, name := keys[:len(keys)-1], keys[len(keys)-1]
	part := map[string]any{name: at[any](template, keys...)}
	patched, _, err := patchWhole(part, relativeTo(parents, operations))
	return with(template, patched[name], keys...), err == nil
}

func pointersOf(operations []any) (pointers []string) {
	for _, operation := range operations {
		fields, _ := operation.(map[string]any)
		pointers = append(pointers, at[string](fields, "path"))
		if fields["from"] != nil {
			pointers = append(pointers, at[string](fields, "from"))
		}
	}
	return pointers
}

// innermostField returns the keys of the last one that all pointers lead through. It uses the pointers up.
func innermostField(object map[string]any, pointers []string) (keys []string) {
	for len(pointers) > 0 {
		key, _, _ := strings.Cut(strings.TrimPrefix(pointers[0], "/"), "/")
		if object[key] == nil || key == "" || strings.Contains(key, "~") {
			break
		}
		for i, pointer := range pointers {
			if !strings.HasPrefix(pointer, "/"+key+"/") {
				return keys
			}
			pointers[i] = strings.TrimPrefix(pointer, "/"+key)
		}
		keys, object = append(keys, key), at[map[string]any](object, key)
	}
	return keys
}

// relativeTo returns operations whose pointers start at the object under some keys.
func relativeTo(keys []string, operations []any) (moved []any) {
	var prefix strings.Builder
	for _, key := range keys {
		prefix.WriteString("/" + key)
	}
	for _, operation := range operations {
		fields := maps.Clone(operation.(map[string]any)) // it has a path
		for _, key := range pointerKeys {
			if pointer, isSet := fields[key].(string); isSet {
				fields[key] = strings.TrimPrefix(pointer, prefix.String())
			}
		}
		moved = append(moved, fields)
	}
	return moved
}
