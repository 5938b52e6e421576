package crd

import (
	"math"
	"reflect"
	"unicode/utf8"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
)

// ownKeywords returns whether a value is valid by a schema that has no fields and no items. It spares
// the library the many that only have a type and a size, and the values that it has passed before.
func ownKeywords(props *apiextensionsv1.JSONSchemaProps) func(value any) bool {
	_, s := openAPIOf(props)
	validator := validate.NewSchemaValidator(s, nil, "", strfmt.Default)
	isSimple := reflect.DeepEqual(s.SchemaProps, spec.SchemaProps{
		Type: s.Type, Description: s.Description, Default: s.Default,
		MinLength: s.MinLength, MaxLength: s.MaxLength, MinItems: s.MinItems, MaxItems: s.MaxItems, MinProperties: s.MinProperties, MaxProperties: s.MaxProperties,
	})
	passed := lru.New(maxPassed)
	return func(value any) bool {
		if isSimple && hasTypeAndSize(value, s) {
			return true
		}
		if !isSmallScalar(value) {
			return validator.Validate(value).IsValid()
		}
		if _, hasPassed := passed.Get(value); hasPassed {
			return true
		}
		isValid := validator.Validate(value).IsValid()
		if isValid {
			passed.Add(value, true)
		}
		return isValid
	}
}

// maxPassed bounds the values that are remembered for one field.
const maxPassed = 16

func hasTypeAndSize(value any, s *spec.Schema) bool {
	switch value := value.(type) {
	case map[string]any:
		return s.Type.Contains("object") && isBetween(len(value), s.MinProperties, s.MaxProperties)
	case []any:
		return s.Type.Contains("array") && isBetween(len(value), s.MinItems, s.MaxItems)
	case string:
		return s.Type.Contains("string") && isBetween(utf8.RuneCountInString(value), s.MinLength, s.MaxLength)
	}
	return false
}

func isBetween(size int, least, most *int64) bool {
	return ptr.Deref(least, 0) <= int64(size) && int64(size) <= ptr.Deref(most, math.MaxInt64)
}

func isSmallScalar(value any) bool {
	switch value := value.(type) {
	case string:
		return len(value) <= 64
	case int64, bool:
		return true
	}
	return false
}
