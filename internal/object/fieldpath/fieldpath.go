// Package fieldpath follows the paths of findings, such as
// spec.dependencies[0].metadata.labels[app.kubernetes.io/name], into objects.
package fieldpath

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// At returns the value under the keys if it is a T, and otherwise the zero T.
func At[T any](object map[string]any, keys ...string) T {
	value, _, _ := unstructured.NestedFieldNoCopy(object, keys...)
	typed, _ := value.(T)
	return typed
}

// Follow goes as far along a path as the object does. It returns the keys and
// indexes that it took, and the value if it got to the end.
func Follow(object any, path string) (steps []string, value any) {
	steps, value, rest := Reach(object, path)
	if rest != "" {
		return steps, nil
	}
	return steps, value
}

// Reach is Follow that returns the last value that it got to, and the rest of the path.
func Reach(object any, path string) (steps []string, last any, rest string) {
	for rest = "." + path; rest != ""; {
		step, child, after, ok := next(object, rest)
		if !ok {
			break
		}
		steps, object, rest = append(steps, step), child, after
	}
	return steps, object, rest
}

// Child returns a field of an object, or an item of a list by its index.
func Child(parent any, step string) (child any, exists bool) {
	switch parent := parent.(type) {
	case map[string]any:
		child, exists = parent[step]
	case []any:
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(parent) {
			child, exists = parent[i], true
		}
	}
	return child, exists
}

// Item returns the innermost object along a path that is an item of a list, with
// its own path. Where there is none, it returns the path and its value.
func Item(object any, path string) (itemPath string, item any) {
	for rest := "." + path; rest != ""; {
		_, inList := object.([]any)
		var ok bool
		_, object, rest, ok = next(object, rest)
		if !ok {
			break
		}
		if _, isObject := object.(map[string]any); inList && isObject {
			itemPath, item = path[:len(path)-len(rest)], object
		}
	}
	if item == nil {
		return path, object
	}
	return itemPath, item
}

// next takes one step. A key may hold dots and brackets, so the object decides
// where it ends: the longest key that fits wins.
func next(parent any, path string) (step string, child any, rest string, ok bool) {
	for end := len(path); end > 0; end-- {
		if end < len(path) && path[end] != '.' && path[end] != '[' {
			continue
		}
		step = path[1:end]
		if path[0] == '[' {
			step = strings.TrimSuffix(step, "]")
		}
		child, ok = Child(parent, step)
		if ok {
			return step, child, path[end:], true
		}
	}
	return "", nil, "", false
}

// Within reports whether path is parent or lies below it.
func Within(path, parent string) bool {
	rest, ok := strings.CutPrefix(path, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Ancestry returns a path, and every parent that it is [Within].
func Ancestry(path string) []string {
	ancestry := []string{path}
	for i, c := range path {
		if c == '.' || c == '[' {
			ancestry = append(ancestry, path[:i])
		}
	}
	return ancestry
}

// Keys returns those of either object, sorted.
func Keys(a, b map[string]any) []string {
	keys := make([]string, 0, len(a)+len(b))
	for key := range a {
		keys = append(keys, key)
	}
	for key := range b {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// Fold spells a key so that those which Go's JSON decoder takes for one are equal.
// Going through upper case maps the long s as it does.
func Fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }
