package resolve

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The patch libraries go through a whole list for each item that they add, remove or
// put in order. So the work is the product of two sizes, and is counted before it is done.

// chargeSteps adds to the work of all the overrides so far.
func (r *resolution) chargeSteps(steps int, override *field.Path, fix string) []finding.Finding {
	r.steps += steps
	return pastLimit(override, "steps through lists and maps so far", r.steps, maxSteps, fix)
}

// patchSteps is the most that the operations of a JSON patch can take.
func patchSteps(template map[string]any, operations []any) int {
	longest := untyped.ExtentOf(template).Longest
	for _, operation := range operations {
		longest = max(longest, untyped.ExtentOf(operation).Longest)
	}
	return len(operations) * longest
}

// mergeSteps is about what a strategic merge takes for the lists that it does not replace whole.
func mergeSteps(template, patch map[string]any) (steps int) {
	for key, value := range patch {
		if fields, isObject := value.(map[string]any); isObject {
			steps += mergeSteps(at[map[string]any](template, key), fields)
			continue
		}
		list := key
		if strings.HasPrefix(key, "$") {
			_, list, _ = strings.Cut(key, "/") // as in $setElementOrder/args
		} else if key != "finalizers" && key != "ownerReferences" {
			continue
		}
		items := len(at[[]any](patch, key)) + len(at[[]any](patch, list)) + len(at[[]any](template, list))
		steps += items * items
	}
	return steps
}
