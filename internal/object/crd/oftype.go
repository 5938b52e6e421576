package crd

import (
	"maps"
	"reflect"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Kubernetes' own kinds have no CRD, and those of operators are megabytes of the same pod template. A Go type says the same.

// required marks, in a field's tag "schema", one that must be set. The tag "enum" lists the values of a text.
const required = "required"

// quantityPattern is the one that CRDs have for a resource.Quantity.
const quantityPattern = `^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$`

// Open is the type of a field that may hold anything.
type Open = *runtime.RawExtension

// OfType returns the schema of a kind from the Go type of its spec. A built-in kind also takes a fraction for a quantity.
func OfType(spec reflect.Type, isBuiltIn bool) *Schema {
	props := &apiextensionsv1.JSONSchemaProps{Type: "object", Required: []string{"spec"}, Properties: map[string]apiextensionsv1.JSONSchemaProps{
		"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"},
		"spec": propsOf(spec, isBuiltIn), "status": {XPreserveUnknownFields: new(true)},
	}}
	s := ofProps(props)
	s.IsStandIn = !isBuiltIn
	return s
}

func propsOf(t reflect.Type, isBuiltIn bool) apiextensionsv1.JSONSchemaProps {
	switch t {
	case reflect.TypeFor[apiresource.Quantity]():
		if isBuiltIn {
			return apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: new(true), Pattern: quantityPattern}
		}
		return apiextensionsv1.JSONSchemaProps{XIntOrString: true, Pattern: quantityPattern}
	case reflect.TypeFor[intstr.IntOrString]():
		return apiextensionsv1.JSONSchemaProps{XIntOrString: true}
	case reflect.TypeFor[runtime.RawExtension](), reflect.TypeFor[metav1.FieldsV1](), reflect.TypeFor[metav1.Time]():
		return apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return propsOf(t.Elem(), isBuiltIn)
	case reflect.Struct:
		return propsOfStruct(t, isBuiltIn)
	case reflect.Slice:
		return apiextensionsv1.JSONSchemaProps{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(propsOf(t.Elem(), isBuiltIn))}}
	case reflect.Map:
		values := &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(propsOf(t.Elem(), isBuiltIn))}
		return apiextensionsv1.JSONSchemaProps{Type: "object", AdditionalProperties: values}
	case reflect.String:
		return apiextensionsv1.JSONSchemaProps{Type: "string"}
	case reflect.Bool:
		return apiextensionsv1.JSONSchemaProps{Type: "boolean"}
	case reflect.Float64:
		return apiextensionsv1.JSONSchemaProps{Type: "number"}
	default:
		return apiextensionsv1.JSONSchemaProps{Type: "integer"}
	}
}

func propsOfStruct(t reflect.Type, isBuiltIn bool) apiextensionsv1.JSONSchemaProps {
	props := apiextensionsv1.JSONSchemaProps{Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{}}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		ofField := propsOf(field.Type, isBuiltIn)
		for _, value := range strings.Fields(field.Tag.Get("enum")) {
			ofField.Enum = append(ofField.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))})
		}
		if field.Tag.Get("schema") == required {
			props.Required = append(props.Required, name)
		}
		if name == "" {
			maps.Copy(props.Properties, ofField.Properties)
		} else {
			props.Properties[name] = ofField
		}
	}
	return props
}
