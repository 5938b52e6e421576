package possible

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Operation is one entry of a jobTemplatePatch.
type Operation struct {
	Op   string
	Path *field.Path

	// target and source are the field names along its two pointers.
	target, source []string
	value          any
}

func operations(spec map[string]any) []Operation {
	var all []Operation
	for path, override := range overrides(spec) {
		for i, item := range fieldpath.At[[]any](override, "jobTemplatePatch") {
			fields, _ := item.(map[string]any)
			all = append(all, Operation{
				Op:     fieldpath.At[string](fields, "op"),
				Path:   path.Child("jobTemplatePatch").Index(i),
				target: fieldNames(fieldpath.At[string](fields, "path")),
				source: fieldNames(fieldpath.At[string](fields, "from")),
				value:  fields["value"],
			})
		}
	}
	return all
}

// fieldNames reads a pointer as the controller's patch library does, which is
// more lenient than RFC 6901: it ignores text before the first slash, stays in
// place on an empty token, and takes "+0" for an index.
func fieldNames(pointer string) []string {
	var names []string
	for _, token := range strings.Split(pointer, "/")[1:] {
		_, notANumber := strconv.Atoi(token)
		if token != "" && token != "-" && notANumber != nil {
			names = append(names, fieldpath.Fold(token))
		}
	}
	return names
}

// images goes by the last two field names, which say what the value becomes.
func (op Operation) images() []image.Use {
	if op.Op != "add" && op.Op != "replace" {
		return nil
	}
	names := slices.Concat([]string{"", ""}, op.target)
	parent, name := names[len(names)-2], names[len(names)-1]
	uses := image.Find(map[string]any{name: op.value}, op.Path, parent)
	for i := range uses {
		uses[i].Path = op.Path.Child("value")
	}
	return uses
}

// BlindOperations returns each copy and move that could put any text of the job
// template where an image, or a runtime's name, is read.
func BlindOperations(spec map[string]any) []Operation {
	return slices.DeleteFunc(operations(spec), func(op Operation) bool {
		return op.Op != "copy" && op.Op != "move" || slices.ContainsFunc(op.target, holdsOnlyText)
	})
}

// holdsOnlyText reports a field with no image below it. Moving a value on from there is judged in its turn.
func holdsOnlyText(name string) bool { return name == "env" || name == "args" || name == "command" }
