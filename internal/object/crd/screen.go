package crd

// The OpenAPI library builds a validator anew for every field of every object,
// which is most of what it costs. A screen keeps one for each field of the schema.

import (
	"reflect"
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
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

// ownKeywords spares the library the many fields that only have a type.
func ownKeywords(s spec.Schema) screen {
	validator := validate.NewSchemaValidator(&s, nil, "", strfmt.Default)
	onlyTyped := reflect.DeepEqual(s.SchemaProps, spec.SchemaProps{Type: s.Type, Description: s.Description, Default: s.Default})
	return func(value any) bool {
		return onlyTyped && s.Type.Contains(typeOf(value)) || validator.Validate(value).IsValid()
	}
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	}
	return "other"
}
