package image

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = field.NewPath("spec")

// InWorkflow returns the images of a spec's job template and dependencies, in no order.
func InWorkflow(spec map[string]any) []Use {
	return inParts(spec, specPath)
}

func inParts(parts map[string]any, path *field.Path) []Use {
	return slices.Concat(find(parts["jobTemplate"], path.Child("jobTemplate"), ""), find(parts["dependencies"], path.Child("dependencies"), ""))
}

// holders are the fields whose "image" is one that runs or is mounted.
var holders = []string{"trainer", "containers", "initcontainers", "ephemeralcontainers"}

// find ignores letter case, as the controller does when it decodes an override.
func find(value any, path *field.Path, parent string) []Use {
	var uses []Use
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			switch child := child.(type) {
			case string:
				if child != "" && holdsImage(parent, key) {
					uses = append(uses, Use{child, path.Child(key)})
				}
			case map[string]any, []any:
				uses = append(uses, find(child, path.Child(key), key)...)
			}
		}
	case []any:
		for i, item := range value {
			uses = append(uses, find(item, path.Index(i), parent)...)
		}
	}
	return uses
}

func holdsImage(parent, key string) bool {
	return strings.EqualFold(key, "image") && slices.Contains(holders, fold(parent)) ||
		strings.EqualFold(key, "reference") && fold(parent) == "image"
}

// fold goes through upper case, which maps the long s as Go's JSON decoder does.
func fold(key string) string { return strings.ToLower(strings.ToUpper(key)) }

// CheckOverrides judges every image that overrides left in a spec could bring
// in, on any nodes. The controller may find other nodes than Gantry did.
func CheckOverrides(spec map[string]any, registries []string) []finding.Finding {
	var found []finding.Finding
	for i, item := range fieldpath.At[[]any](spec, "overrides") {
		override, _ := item.(map[string]any)
		path := specPath.Child("overrides").Index(i)
		found = append(found, Check(inParts(override, path), registries)...)
		for j, item := range fieldpath.At[[]any](override, "jobTemplatePatch") {
			operation, _ := item.(map[string]any)
			found = append(found, checkOperation(operation, path.Child("jobTemplatePatch").Index(j), registries)...)
		}
	}
	return found
}

func checkOperation(operation map[string]any, path *field.Path, registries []string) []finding.Finding {
	// The last two field names of the pointer say what its value becomes.
	names := []string{"", ""}
	for _, token := range strings.Split(fieldpath.At[string](operation, "path"), "/") {
		if strings.Trim(token, "-0123456789") != "" {
			names = append(names, fold(token))
		}
	}
	parent, name := names[len(names)-2], names[len(names)-1]

	switch op := operation["op"]; op {
	case "add", "replace":
		uses := find(map[string]any{name: operation["value"]}, path, parent)
		for i := range uses {
			uses[i].Path = path.Child("value")
		}
		return Check(uses, registries)
	case "copy", "move":
		if slices.Contains(names, "env") || slices.Contains(names, "args") || slices.Contains(names, "command") {
			return nil // no image lies below these, and moving it on from there is judged in its turn
		}
		message := fmt.Sprintf("%s could bring in any image, which the policy cannot judge; use add with the value, or set gantry.admission/resolve: inline", op)
		found := []finding.Finding{finding.New(finding.ImageDigest, path, "%s", message), finding.New(finding.ImageMutableTag, path, "%s", message)}
		if len(registries) > 0 {
			found = append(found, finding.New(finding.ImageRegistry, path, "%s", message))
		}
		return found
	}
	return nil
}
