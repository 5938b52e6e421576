package run

import (
	"errors"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// Decode makes a typed view of an object. Its errors leave out the library's, which can show a value.
func Decode(fields map[string]any, into any) error {
	if hasHugeQuantity(fields, false) {
		return errors.New("a quantity has too many digits")
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into) != nil {
		return errors.New("a field has the wrong type")
	}
	return nil
}

// hugeNumber matches a quantity that would take minutes to parse. Resolving
// refuses those, but a runtime in the cluster has not been through it.
var hugeNumber = regexp.MustCompile(`^\s*[+-]?(?:[0-9.]*[eE][+-]?[0-9]{3}|[0-9.]{65})`)

func hasHugeQuantity(value any, inQuantity bool) bool {
	switch value := value.(type) {
	case object:
		for key, child := range value {
			if hasHugeQuantity(child, inQuantity || slices.Contains([]string{"limits", "requests", "overhead", "sizeLimit", "divisor", "nominalQuota", "hard", "max", "min", "default", "defaultRequest"}, key)) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasHugeQuantity(item, false) })
	case string:
		return inQuantity && hugeNumber.MatchString(value)
	}
	return false
}
