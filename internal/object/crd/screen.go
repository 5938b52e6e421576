package crd

// The OpenAPI library builds a validator anew for every field of every object,
// which is most of what it costs. A screen keeps one for each field of the schema.

import (
	"math"
	"reflect"
	"sync"
	"unicode/utf8"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
)

// screen reports whether a value is valid. It cannot say where one is not.
type screen func(value any) bool

// newScreen prepares each field when a value first has it, since objects use little of a CRD.
func newScreen(s spec.Schema) screen {
	prepared := sync.OnceValue(func() screen { return prepare(s) })
	return func(value any) bool { return prepared()(value) }
}

func prepare(s spec.Schema) screen {
	fields := map[string]screen{}
	required := s.Required
	var otherFields, items screen
	if others := s.AdditionalProperties; others == nil || others.Allows {
		for name, property := range s.Properties {
			fields[name] = newScreen(property)
		}
		if others != nil && others.Schema != nil {
			otherFields = newScreen(*others.Schema)
		}
		s.Properties, s.AdditionalProperties = nil, nil
	}
	if s.Items != nil && s.Items.Schema != nil {
		items, s.Items = newScreen(*s.Items.Schema), nil
	}
	s.Required = nil
	own := ownKeywords(s)

	return func(value any) bool {
		switch value := value.(type) {
		case map[string]any:
			for _, name := range required {
				if _, present := value[name]; !present {
					return false
				}
			}
			for name, child := range value {
				passes, declared := fields[name]
				if !declared {
					passes = otherFields
				}
				if passes != nil && !passes(child) {
					return false
				}
			}
		case []any:
			for _, item := range value {
				if items != nil && !items(item) {
					return false
				}
			}
		}
		return own(value)
	}
}

// ownKeywords spares the library the many fields that only have a type and a size, and the values that it has passed before.
func ownKeywords(s spec.Schema) screen {
	validator := validate.NewSchemaValidator(&s, nil, "", strfmt.Default)
	isSimple := reflect.DeepEqual(s.SchemaProps, spec.SchemaProps{
		Type: s.Type, Description: s.Description, Default: s.Default,
		MinLength: s.MinLength, MaxLength: s.MaxLength, MinItems: s.MinItems, MaxItems: s.MaxItems, MinProperties: s.MinProperties, MaxProperties: s.MaxProperties,
	})
	passed := lru.New(maxPassed)
	return func(value any) bool {
		if isSimple && hasTypeAndSize(value, &s) {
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
