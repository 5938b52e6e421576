package testkit

import (
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Value decodes YAML as Kubernetes does.
func Value(t T, text string) any {
	t.Helper()
	value, err := fieldpath.ParseYAML(text)
	if err != nil {
		t.Fatalf("bad YAML in the test: %v\n%s", err, text)
	}
	return value
}

// Object decodes YAML, and then applies edits of the form "path: YAML".
func Object(t T, text string, edits ...string) map[string]any {
	t.Helper()
	object, _ := Value(t, text).(map[string]any)
	return Edit(t, object, edits...)
}

// Edit applies edits of the form "path: YAML" in place. The value ~ removes the field.
func Edit(t T, object map[string]any, edits ...string) map[string]any {
	t.Helper()
	if err := fieldpath.Edit(object, edits...); err != nil {
		t.Fatalf("bad YAML in the test: %v\n%s", err, edits)
	}
	return object
}

// Set is [edit.Set].
func Set(object map[string]any, path string, value any) { fieldpath.Set(object, path, value) }

// Get returns the value at a path, or nil.
func Get(object any, path string) any {
	_, value := fieldpath.Follow(object, fieldpath.ExpandAlias(path))
	return value
}

// EveryField calls visit with a function that replaces one field, for each field in turn.
func EveryField(value any, visit func(replace func(any))) {
	step := func(old any, set func(any)) {
		visit(set)
		set(old)
		EveryField(old, visit)
	}
	switch value := value.(type) {
	case map[string]any:
		for key, old := range value {
			step(old, func(v any) { value[key] = v })
		}
	case []any:
		for i, old := range value {
			step(old, func(v any) { value[i] = v })
		}
	}
}
