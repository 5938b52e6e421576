package untyped

import (
	"maps"
	"reflect"
	"slices"
)

// DeepEqual is reflect.DeepEqual for JSON values, several times faster. A nil object or list equals an empty one.
func DeepEqual(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isObject := b.(map[string]any)
		return isObject && (isSameObject(a, b) || maps.EqualFunc(a, b, DeepEqual))
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, DeepEqual)
	}
	return a == b
}

func isSameObject(a, b map[string]any) bool {
	return reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer()
}
