package possible

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// value is a text that a field could have, and where it is written. It is "" for an absent field.
type value struct {
	text string
	path *field.Path
}

// values returns what the field of the job template under the keys could be, the spec's own first.
func values(spec map[string]any, keys ...string) []value {
	all := valuesIn(spec["jobTemplate"], keys, specPath.Child("jobTemplate"), true)
	for path, override := range overrides(spec) {
		if patch := override["jobTemplate"]; patch != nil {
			all = append(all, valuesIn(patch, keys, path.Child("jobTemplate"), false)...)
		}
	}
	for _, op := range operations(spec) {
		sets := (op.Op == "add" || op.Op == "replace") && leadsTo(op.target, keys)
		removes := op.Op == "remove" && leadsTo(op.target, keys) || op.Op == "move" && leadsTo(op.source, keys)
		if sets {
			all = append(all, valuesIn(op.value, keys[len(op.target):], op.Path.Child("value"), true)...)
		}
		if removes {
			all = append(all, value{path: op.Path})
		}
	}
	return all
}

func leadsTo(names, keys []string) bool {
	return len(names) <= len(keys) && slices.EqualFunc(names, keys[:len(names)], strings.EqualFold)
}

// valuesIn looks below a part of a template that either replaces the old one, or is merged into it.
func valuesIn(part any, keys []string, path *field.Path, replaces bool) []value {
	fields, isObject := part.(map[string]any)
	if len(keys) == 0 || !isObject {
		text, _ := part.(string)
		return []value{{text: text, path: path}}
	}
	var found []value
	for _, key := range fieldpath.Keys(fields, nil) {
		if strings.EqualFold(key, keys[0]) {
			found = append(found, valuesIn(fields[key], keys[1:], path.Child(key), replaces)...)
		}
	}
	_, present := fields[keys[0]]
	hasDirective := fields["$patch"] != nil || fields["$retainKeys"] != nil
	if replaces && !present || hasDirective {
		found = append(found, value{path: path})
	}
	return found
}

// mentions reports whether any key or text within a value contains a word.
func mentions(part any, word string) bool {
	switch part := part.(type) {
	case map[string]any:
		for key, child := range part {
			if strings.Contains(fieldpath.Fold(key), word) || mentions(child, word) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(part, func(item any) bool { return mentions(item, word) })
	case string:
		return strings.Contains(part, word)
	}
	return false
}
