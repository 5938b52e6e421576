package untyped

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Convert makes a typed view of an object. Its errors leave out the library's, which can show a value.
func Convert(fields map[string]any, into any) error {
	if hasHugeQuantity(fields, false) {
		return errors.New("a quantity has too many digits")
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into) != nil {
		return errors.New("a field has the wrong type")
	}
	return nil
}

// holdsQuantities are the fields of every kind that is decoded here.
var holdsQuantities = sets.New(
	"limits", "requests", "overhead", "sizeLimit", "divisor", // pods
	"capacity", "allocatedResources", // volumes and claims
	"hard", "used", "max", "min", "default", "defaultRequest", "maxLimitRequestRatio", // quotas and LimitRanges
	"nominalQuota", "borrowingLimit", "lendingLimit", "total", // Kueue
)

// hasHugeQuantity finds one that would take minutes to parse. Resolving
// refuses those, but a runtime in the cluster has not been through it.
func hasHugeQuantity(value any, inQuantity bool) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if hasHugeQuantity(child, inQuantity || holdsQuantities.Has(key)) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasHugeQuantity(item, false) })
	case string:
		return inQuantity && IsHugeQuantity(value)
	}
	return false
}

// ConvertAll makes typed views of some objects, and leaves out those that cannot be read.
func ConvertAll[T any](objects []map[string]any) (typed []T) {
	for _, fields := range objects {
		var one T
		if Convert(fields, &one) == nil {
			typed = append(typed, one)
		}
	}
	return typed
}

// From returns the fields of a typed value, which must be a pointer to a struct of an API.
func From(typed any) map[string]any {
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed) // such a value always converts
	return fields
}
