package image

import (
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
func Find(value any, path *field.Path, name string) (uses []Use) {
	isImage := func(f fieldpath.Field) bool {
		text, _ := f.Value.(string)
		return text != "" && holdsImage(f.Parent, f.Key)
	}
	for _, match := range fieldpath.Search(value, path, name, isImage) {
		uses = append(uses, Use{Image: match.Value.(string), Path: match.Path})
	}
	return uses
}

func holdsImage(parent, key string) bool {
	return strings.EqualFold(key, "image") && slices.Contains(holders, fieldpath.Fold(parent)) ||
		strings.EqualFold(key, "reference") && fieldpath.Fold(parent) == "image"
}
