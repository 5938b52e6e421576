package untyped

// Kubernetes' converter looks up every field that a type has, and a pod uses few of its own. This one goes by
// the fields that an object has. It also sees each quantity coming, some of which would take minutes to parse.

import (
	"cmp"
	stdjson "encoding/json"
	"errors"
	"math"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
)

// Convert makes a typed view of an object, in the place of what into points at. Its errors show no value.
func Convert(fields map[string]any, into any) error {
	view := reflect.ValueOf(into).Elem()
	view.SetZero()
	var c converter
	c.fill(view, fields)
	switch {
	case c.sawHugeQuantity:
		return errors.New("a quantity has too many digits")
	case c.sawWrongType:
		return errors.New("a field has the wrong type")
	}
	return nil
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

// converter goes on past a fault, so that its result does not depend on the order of a map.
type converter struct{ sawHugeQuantity, sawWrongType bool }

// fill takes a zero value that can be set.
func (c *converter) fill(into reflect.Value, value any) {
	fields, isObject := value.(map[string]any)
	items, isList := value.([]any)
	text, isText := value.(string)
	integer, isInteger := value.(int64)
	if number, isNumber := value.(float64); isNumber && number == math.Trunc(number) {
		integer, isInteger = int64(number), true
	}
	switch kind := into.Kind(); {
	case value == nil:
	case isText && kind == reflect.String:
		into.SetString(text)
	case kind == reflect.Bool && (value == true || value == false):
		into.SetBool(value == true)
	case isInteger && into.CanInt():
		into.SetInt(integer)
	case kind == reflect.Interface:
		into.Set(reflect.ValueOf(value))
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		c.fill(into.Elem(), value)
	case isText && into.Type() == reflect.TypeFor[resource.Quantity]():
		c.fillQuantity(into, text)
	case isObject && kind == reflect.Struct:
		c.fillStruct(into, fields)
	case isObject && into.Type() == reflect.TypeFor[map[string]string]():
		c.fillStringMap(into.Addr().Interface().(*map[string]string), fields)
	case isObject && kind == reflect.Map:
		c.fillMap(into, fields)
	case isList && kind == reflect.Slice && into.Type().Elem().Kind() != reflect.Uint8:
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			c.fill(into.Index(i), item)
		}
	default:
		c.fillFromJSON(into, value)
	}
}

// fillFromJSON is for a type that reads its own JSON, such as a time, and for a value of the wrong type.
func (c *converter) fillFromJSON(into reflect.Value, value any) {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	c.sawWrongType = json.Unmarshal(encoded, into.Addr().Interface()) != nil || c.sawWrongType
}

func (c *converter) fillQuantity(into reflect.Value, text string) {
	switch quantity, err := ParseQuantity(text); {
	case err == nil:
		into.Set(reflect.ValueOf(quantity))
	case IsHugeQuantity(text):
		c.sawHugeQuantity = true
	default: // in JSON it may have spaces around it
		c.fillFromJSON(into, text)
	}
}

// fillStringMap spares labels and annotations the cost of reflection.
func (c *converter) fillStringMap(into *map[string]string, fields map[string]any) {
	if fields == nil {
		return
	}
	*into = make(map[string]string, len(fields))
	for key, value := range fields {
		text, isText := value.(string)
		(*into)[key] = text
		c.sawWrongType = !isText && value != nil || c.sawWrongType
	}
}

func (c *converter) fillStruct(into reflect.Value, fields map[string]any) {
	indexes := fieldsOf(into.Type())
	if indexes == nil {
		c.fillFromJSON(into, fields)
		return
	}
	for key, value := range fields {
		for _, index := range indexes[key] {
			c.fill(into.FieldByIndex(index), value)
		}
	}
}

func (c *converter) fillMap(into reflect.Value, fields map[string]any) {
	if fields == nil {
		return
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), len(fields)))
	key, entry := reflect.New(into.Type().Key()).Elem(), reflect.New(into.Type().Elem()).Elem()
	for name, value := range fields {
		key.SetString(name)
		entry.SetZero()
		c.fill(entry, value)
		into.SetMapIndex(key, entry)
	}
}

// structFields has the indexes of a struct's fields by their key. An embedded struct may share a key with the one around it.
type structFields map[string][][]int

var fieldsByType sync.Map // of a reflect.Type to its structFields

// fieldsOf returns nil for a type that reads its own JSON.
func fieldsOf(t reflect.Type) structFields {
	if known, isKnown := fieldsByType.Load(t); isKnown {
		return known.(structFields)
	}
	var fields structFields
	if !reflect.PointerTo(t).Implements(reflect.TypeFor[stdjson.Unmarshaler]()) {
		fields = listFields(t)
	}
	fieldsByType.Store(t, fields)
	return fields
}

func listFields(t reflect.Type) structFields {
	fields := structFields{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" || !field.Anonymous {
			if field.IsExported() {
				key := cmp.Or(name, field.Name)
				fields[key] = append(fields[key], field.Index)
			}
			continue
		}
		for key, indexes := range listFields(field.Type) {
			for _, index := range indexes {
				fields[key] = append(fields[key], append([]int{field.Index[0]}, index...))
			}
		}
	}
	return fields
}
