// Package crd prunes, defaults and validates an object by its CRD's schema,
// with the API server's own code.
package crd

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/gantry-admission/gantry/config"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// Schema is one version of a CRD. It is safe for concurrent use.
type Schema struct {
	Props *apiextensionsv1.JSONSchemaProps
	// IsStandIn says that it is Gantry's copy, which a cluster's CRD may be ahead of.
	IsStandIn bool

	screen *screen
	// Each of these takes as much memory as Props, and is made when an object first needs it.
	forms   func() (*forms, error)
	openAPI func() validation.SchemaValidator
	// ofName has only the rules about the object's name, which spares most objects the forms.
	ofName func() *Schema

	soundBodies, soundNames untyped.Passed
}

// New returns the schema of a version of a CRD.
func New(crd *apiextensionsv1.CustomResourceDefinition, version string) (*Schema, error) {
	s, err := ofVersion(crd, version)
	if err != nil {
		return nil, err
	}
	if _, err := s.forms(); err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", crd.Name, err)
	}
	return s, nil
}

// ofVersion takes a CRD that is known to be sound.
func ofVersion(crd *apiextensionsv1.CustomResourceDefinition, version string) (*Schema, error) {
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version })
	if i < 0 || crd.Spec.Versions[i].Schema == nil || crd.Spec.Versions[i].Schema.OpenAPIV3Schema == nil {
		return nil, fmt.Errorf("the CRD %s has no schema for version %s", crd.Name, version)
	}
	return ofProps(crd.Spec.Versions[i].Schema.OpenAPIV3Schema), nil
}

func ofProps(props *apiextensionsv1.JSONSchemaProps) *Schema {
	return &Schema{
		Props:  props,
		screen: rootScreen(props),
		forms:  sync.OnceValues(func() (*forms, error) { return formsOf(props) }),
		openAPI: sync.OnceValue(func() validation.SchemaValidator {
			validator, _ := openAPIOf(props)
			return validator
		}),
		ofName: sync.OnceValue(func() *Schema { return ofProps(onlyNameRules(props)) }),

		soundBodies: untyped.NewPassed(),
		soundNames:  untyped.NewPassed(),
	}
}

// WorkflowKind is the one kind whose schema decides how an object is resolved.
var WorkflowKind = schema.GroupVersionKind{Group: "nvcre.nvidia.com", Version: "v1alpha1", Kind: "Workflow"}

// Workflow returns the schema of the stand-in Workflow CRD.
var Workflow = sync.OnceValue(func() *Schema {
	definition, err := config.CRD(WorkflowKind.Group, "workflows")
	if err != nil {
		panic(err) // the file is embedded
	}
	return ofProps(definition.Spec.Versions[0].Schema.OpenAPIV3Schema)
})

// Default fills in the schema's defaults.
func (s *Schema) Default(object map[string]any) {
	s.decode(object, s.screen.needs(object)&defaultPass)
}

// Decode does to an object what the API server does before admission: it drops
// unknown fields and nulls, and fills in defaults. It returns the paths of the
// unknown fields.
func (s *Schema) Decode(object map[string]any) (unknown []string) {
	return s.decode(object, s.screen.needs(object))
}

func (s *Schema) decode(object map[string]any, needed passes) (unknown []string) {
	if needed.has(prunePass) {
		unknown = pruning.PruneWithOptions(object, s.Structural(), true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(object, s.Structural())
	}
	if needed.has(embeddedPass) {
		// Malformed metadata is left as it is, for Validate to report.
		_, inMetadata := objectmeta.CoerceWithOptions(nil, object, s.form().embedded, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
		unknown = append(unknown, inMetadata...)
	}
	if needed.has(defaultPass) {
		defaulting.Default(object, s.form().defaults)
	}
	return unknown
}

// Validate returns what the API server would refuse in a create of the object. Of many faulty items it names the first hundred.
func (s *Schema) Validate(object map[string]any) field.ErrorList {
	return s.validate(object, s.screen.needs(object))
}

func (s *Schema) validate(object map[string]any, needed passes) (errs field.ErrorList) {
	if needed.has(openAPIPass) {
		errs = validation.ValidateCustomResource(nil, new(trimmer).trim(object, s.screen), s.openAPI())
	}
	if needed.has(embeddedPass) {
		errs = append(errs, objectmeta.Validate(context.Background(), nil, object, s.form().embedded, false)...)
	}
	if needed.has(uniquePass) {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.form().uniqueLists, object)...)
	}
	switch {
	case len(errs) > 0: // the rules assume the types
	case needed.has(rulePass), needed.has(nameRulePass) && !s.hasSoundName(object):
		errs = s.checkCreate(object)
	}
	return errs
}

func (s *Schema) hasSoundName(object map[string]any) bool {
	return s.soundNames.Check(fieldpath.At[any](object, "metadata", "name"), func() bool { return len(s.ofName().checkCreate(object)) == 0 })
}

// Frozen returns the errors that an object gets only as an update of old.
func (s *Schema) Frozen(object, old map[string]any) field.ErrorList {
	errs := s.check(s.form().rules(), object, old)
	if len(errs) == 0 {
		return nil
	}
	return Except(errs, s.checkCreate(object))
}

// Immutable is Frozen in plain words. A stand-in also holds some further fields of the spec to their old values.
func (s *Schema) Immutable(object, old map[string]any, inStandIn ...string) field.ErrorList {
	errs := s.Frozen(object, old)
	for _, key := range inStandIn {
		before, after := fieldpath.At[any](old, "spec", key), fieldpath.At[any](object, "spec", key)
		if s.IsStandIn && before != nil && after != nil && !reflect.DeepEqual(before, after) {
			errs = append(errs, field.Forbidden(field.NewPath("spec", key), ""))
		}
	}
	for _, err := range errs {
		err.Detail, err.Origin = "cannot change, so the API server refuses this update; give the object a new name, or delete it first", ownWords
	}
	return errs
}

func (s *Schema) checkCreate(object map[string]any) field.ErrorList {
	return s.check(s.form().createRules(), object, nil)
}

// check is bounded by the API server's cost budget. It takes no context,
// since a requester's deadline must not cut a check short.
func (s *Schema) check(rules *cel.Validator, object map[string]any, old any) field.ErrorList {
	errs, _ := rules.Validate(context.Background(), nil, s.Structural(), object, old, celconfig.RuntimeCELCostBudget)
	return errs
}

// Except returns the errors that are not among the known ones.
func Except(errs, known field.ErrorList) field.ErrorList {
	seen := map[string]bool{}
	for _, err := range known {
		seen[err.Error()] = true
	}
	return slices.DeleteFunc(errs, func(err *field.Error) bool { return seen[err.Error()] })
}

// Explain returns the text of an error without the value, which may be a credential.
func Explain(err *field.Error) string {
	switch {
	case err.Origin == ownWords:
		return err.Detail
	case err.Type == field.ErrorTypeRequired:
		return "is required; add it"
	case err.Type == field.ErrorTypeDuplicate:
		return "repeats an earlier item of the list; remove or rename one"
	case err.Type == field.ErrorTypeInvalid && fieldpath.Within(err.Field, "metadata"):
		return explainMetadata(err)
	case err.Detail == "":
		return "is refused by the CRD: " + err.Type.String()
	case strings.Contains(err.Detail, quantityPattern):
		return "is not a quantity; write a number with one of Kubernetes' units, as in 500m, 2 or 64Gi"
	}
	detail := trimSubject(err.Detail)
	return cmp.Or(wrongTypes[detail], "is refused by the CRD: "+detail)
}

var wrongTypes = map[string]string{
	"must be of type string":  "must be a string; put it in quotes",
	"must be of type integer": "must be an integer; write it in digits, without quotes",
	"must be of type boolean": "must be true or false; write one of them, without quotes",
}

// trimSubject drops the path that OpenAPI errors repeat, and the value that a format error ends with.
func trimSubject(detail string) string {
	if _, rest, ok := strings.Cut(detail, " in body "); ok {
		detail, _, _ = strings.Cut(rest, `: "`)
	}
	return detail
}
