package repo

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A chart is often meant to be given values, and without them renders blanks. Those are unknown, and not wrong.

// blank matches a text of which a part is missing: at its start or end, between two separators, or as Go prints nothing.
var blank = regexp.MustCompile(`^$|^[-:/@]|[-:/@]$|--|::|<nil>|<no value>|^<.*>$`)

// markUnset notes the fields that look as if a value were missing.
func (*release) markUnset(objects []Object) {
	for i, o := range objects {
		objects[i].Unset = blanksIn(o.Value, nil)
	}
}

func blanksIn(value any, path *field.Path) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			paths = append(paths, blanksIn(child, path.Child(key))...)
		}
	case []any:
		for i, item := range value {
			paths = append(paths, blanksIn(item, path.Index(i))...)
		}
	case string:
		if blank.MatchString(value) {
			return []string{path.String()}
		}
	case nil:
		return []string{path.String()}
	}
	return paths
}
