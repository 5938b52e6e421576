package testkit

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Short forms of long paths, which [Set], [Get] and [Places] use.
var aliases = []string{
	"$trainer", "spec.jobTemplate.spec.workload.trainJob.trainer",
	"$trainJob", "spec.jobTemplate.spec.workload.trainJob",
	"$job", "spec.jobTemplate.spec",
	"$pod", "spec.dependencies[0].spec.template.spec.replicatedJobs[0].template.spec.template.spec",
	"$jobs", "spec.dependencies[0].spec.template.spec.replicatedJobs",
}

func expand(path string) string {
	head, rest, _ := strings.Cut(strings.Replace(path, "[", ".[", 1), ".")
	for i := 0; i < len(aliases); i += 2 {
		if head == aliases[i] {
			return strings.TrimSuffix(strings.Replace(aliases[i+1]+"."+rest, ".[", "[", 1), ".")
		}
	}
	return path
}

func shorten(path string) string {
	for i := 0; i < len(aliases); i += 2 {
		if fieldpath.Within(path, aliases[i+1]) {
			return aliases[i] + path[len(aliases[i+1]):]
		}
	}
	return path
}

// Value decodes YAML as Kubernetes does.
func Value(t T, text string) (value any) {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err == nil {
		err = json.Unmarshal(encoded, &value)
	}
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
	for _, edit := range edits {
		path, value, _ := strings.Cut(edit, ": ")
		Set(object, path, Value(t, value))
	}
	return object
}

// Set writes a value at a path, or removes the field for nil. A map key with
// dots goes in brackets, and the index past the end of a list appends.
func Set(object map[string]any, path string, value any) {
	set(object, "."+expand(path), value)
}

func set(parent any, path string, value any) any {
	if path == "" {
		return value
	}
	end := strings.IndexAny(path[1:]+".", ".[") + 1
	key, rest := path[1:end], path[end:]
	if path[0] == '[' {
		key, rest, _ = strings.Cut(path[1:], "]")
		if i, err := strconv.Atoi(key); err == nil {
			items, _ := parent.([]any)
			if i == len(items) {
				items = append(items, nil)
			}
			items[i] = set(items[i], rest, value)
			return items
		}
	}
	fields, ok := parent.(map[string]any)
	if !ok {
		fields = map[string]any{}
	}
	fields[key] = set(fields[key], rest, value)
	if fields[key] == nil {
		delete(fields, key)
	}
	return fields
}

// Get returns the value at a path, or nil.
func Get(object any, path string) any {
	_, value := fieldpath.Follow(object, expand(path))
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
