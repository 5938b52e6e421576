package crd

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// forms are the schema as the API server's passes take it.
type forms struct {
	whole, defaults, embedded, uniqueLists *structural
	// rules has all the CEL, and createRules only what a create is held to.
	rules, createRules func() *cel.Validator
}

func formsOf(props *apiextensionsv1.JSONSchemaProps) (*forms, error) {
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal, nil); err != nil {
		return nil, err
	}
	whole, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return nil, err
	}
	return &forms{
		whole:       whole,
		defaults:    narrow(whole, hasDefault),
		embedded:    narrow(whole, isEmbedded),
		uniqueLists: narrow(whole, hasUniqueItems),
		rules:       sync.OnceValue(func() *cel.Validator { return cel.NewValidator(whole, true, celconfig.PerCallLimit) }),
		createRules: sync.OnceValue(func() *cel.Validator {
			return cel.NewValidator(withoutTransitionRules(whole), true, celconfig.PerCallLimit)
		}),
	}, nil
}

func (s *Schema) form() *forms {
	f, _ := s.forms() // New has refused any that has an error
	return f
}

// Structural returns the schema in that form.
func (s *Schema) Structural() *structuralschema.Structural { return s.form().whole }

// openAPIOf takes a schema, or a part of one, that has its forms. Only making those can fail.
func openAPIOf(props *apiextensionsv1.JSONSchemaProps) (validation.SchemaValidator, *spec.Schema) {
	var internal apiextensions.JSONSchemaProps
	_ = apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(props, &internal, nil)
	validator, openAPI, _ := validation.NewSchemaValidator(&internal)
	return validator, openAPI
}
