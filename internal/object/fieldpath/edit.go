package fieldpath

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// The examples of the rules and the tests vary an object by short edits.

// Short forms of long paths.
var aliases = []string{
	"$trainer", "spec.jobTemplate.spec.workload.trainJob.trainer",
	"$trainJob", "spec.jobTemplate.spec.workload.trainJob",
	"$job", "spec.jobTemplate.spec",
	"$pod", "spec.dependencies[0].spec.template.spec.replicatedJobs[0].template.spec.template.spec",
	"$jobs", "spec.dependencies[0].spec.template.spec.replicatedJobs",
}

// ExpandAlias writes out a short form at the start of a path.
func ExpandAlias(path string) string {
	head, rest, _ := strings.Cut(strings.Replace(path, "[", ".[", 1), ".")
	for i := 0; i < len(aliases); i += 2 {
		if head == aliases[i] {
			return strings.TrimSuffix(strings.Replace(aliases[i+1]+"."+rest, ".[", "[", 1), ".")
		}
	}
	return path
}

// WithAlias is the reverse of [Expand].
func WithAlias(path string) string {
	for i := 0; i < len(aliases); i += 2 {
		if Within(path, aliases[i+1]) {
			return aliases[i] + path[len(aliases[i+1]):]
		}
	}
	return path
}

// ParseYAML decodes YAML as Kubernetes does.
func ParseYAML(text string) (value any, _ error) {
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &value)
	return value, err
}

// Edit makes edits of the form "path: YAML" in place. The value ~ removes the field.
func Edit(object map[string]any, edits ...string) error {
	for _, edit := range edits {
		path, text, _ := strings.Cut(edit, ": ")
		value, err := ParseYAML(text)
		if err != nil {
			return err
		}
		Set(object, path, value)
	}
	return nil
}

// Set writes a value at a path, or removes the field for nil. A map key with
// dots goes in brackets, and the index past the end of a list appends.
func Set(object map[string]any, path string, value any) {
	set(object, "."+ExpandAlias(path), value)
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
