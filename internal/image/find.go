package image

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// holders are the fields whose "image" is one that runs or is mounted.
var holders = []string{"trainer", "containers", "initcontainers", "ephemeralcontainers"}

// InWorkflow returns the images of the job template and the dependencies that a spec or an override has.
func InWorkflow(parts map[string]any, path *field.Path) []Use {
	return slices.Concat(
		Find(parts["jobTemplate"], path.Child("jobTemplate"), ""),
		Find(parts["dependencies"], path.Child("dependencies"), ""),
	)
}

// Find returns the images within a value, which is that of a field called name.
// It ignores letter case, as the controller does when it decodes an override.
func Find(value any, path *field.Path, name string) []Use {
	var uses []Use
	var search func(value any, path *field.Path, parent string)
	search = func(value any, path *field.Path, parent string) {
		switch value := value.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				switch child := value[key].(type) {
				case string:
					if child != "" && holdsImage(parent, key) {
						uses = append(uses, Use{Image: child, Path: path.Child(key)})
					}
				case map[string]any, []any:
					search(child, path.Child(key), key)
				}
			}
		case []any:
			for i, item := range value {
				search(item, path.Index(i), parent)
			}
		}
	}
	search(value, path, name)
	return uses
}

func holdsImage(parent, key string) bool {
	return strings.EqualFold(key, "image") && slices.Contains(holders, fieldpath.Fold(parent)) ||
		strings.EqualFold(key, "reference") && fieldpath.Fold(parent) == "image"
}
