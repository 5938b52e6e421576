package crd

// The API server walks an object once for each of its passes, and the OpenAPI library builds a validator anew for every
// field. Most objects give the passes nothing to do. A screen finds out in one walk, so that only the others are run.

import (
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// passes is a set of the API server's passes over an object.
type passes uint8

const (
	// prunePass drops unknown fields and nulls.
	prunePass passes = 1 << iota
	defaultPass
	// openAPIPass is the only one that a screen is sure of: it is named exactly when it would refuse.
	openAPIPass
	// embeddedPass is that over the metadata of the objects within an object.
	embeddedPass
	// uniquePass finds the items that repeat a key.
	uniquePass
	// rulePass is the CEL that a create is held to, and nameRulePass the part of it that reads only the object's name.
	rulePass
	nameRulePass

	decodingPasses = prunePass | defaultPass | embeddedPass
)

func (p passes) has(some passes) bool { return p&some != 0 }

// screen is one field of a schema. It is prepared when a value first has the field, since objects use little of a CRD.
type screen struct {
	schema  *apiextensionsv1.JSONSchemaProps
	prepare sync.Once

	fields             map[string]*screen
	otherFields, items *screen
	defaulted          []string
	keywords           func(value any) (isValid bool)
	isRoot, isOpen     bool
	// always are the passes that any value needs.
	always passes
}

func (s *screen) prepared() *screen {
	s.prepare.Do(s.readSchema)
	return s
}

func (s *screen) readSchema() {
	own := *s.schema
	s.fields = map[string]*screen{}
	for name, property := range own.Properties {
		s.fields[name] = &screen{schema: &property}
		if property.Default != nil {
			s.defaulted = append(s.defaulted, name)
		}
	}
	if others := own.AdditionalProperties; others == nil || others.Allows {
		if others != nil && others.Schema != nil {
			s.otherFields = &screen{schema: others.Schema}
		}
		own.Properties, own.AdditionalProperties = nil, nil
	}
	if own.Items != nil && own.Items.Schema != nil {
		s.items, own.Items = &screen{schema: own.Items.Schema}, nil
	}
	own.Required = nil
	s.keywords = ownKeywords(&own)
	s.isOpen = ptr.Deref(own.XPreserveUnknownFields, false)
	for _, rule := range own.XValidations {
		switch {
		case isTransitionRule(rule):
		case s.isRoot && readsOnlyName(rule):
			s.always |= nameRulePass
		default:
			s.always |= rulePass
		}
	}
}

// needs returns the passes that may change or refuse a value.
func (s *screen) needs(value any) (needed passes) {
	needed = s.prepared().always
	switch value := value.(type) {
	case nil:
		needed |= prunePass | defaultPass
	case map[string]any:
		needed |= s.objectNeeds(value)
	case []any:
		needed |= s.listNeeds(value)
	}
	if !s.keywords(value) {
		needed |= openAPIPass
	}
	return needed
}

// isValid is false where the OpenAPI validator would refuse a value.
func (s *screen) isValid(value any) bool { return !s.needs(value).has(openAPIPass) }

func (s *screen) objectNeeds(object map[string]any) (needed passes) {
	for _, name := range s.schema.Required {
		if _, isPresent := object[name]; !isPresent {
			needed |= openAPIPass
		}
	}
	for _, name := range s.defaulted {
		if object[name] == nil {
			needed |= defaultPass
		}
	}
	if s.schema.XEmbeddedResource && !hasPlainHead(object) {
		needed |= embeddedPass
	}
	for name, value := range object {
		switch declared := s.fields[name]; {
		case declared != nil:
			needed |= declared.needs(value)
		case s.otherFields != nil:
			needed |= s.otherFields.needs(value)
		case !s.isOpen:
			needed |= prunePass
		}
	}
	return needed
}

func (s *screen) listNeeds(items []any) (needed passes) {
	if ptr.Deref(s.schema.XListType, "atomic") != "atomic" && !s.areDistinct(items) {
		needed |= uniquePass
	}
	for _, item := range items {
		if s.items != nil {
			needed |= s.items.needs(item)
		} else if !s.isOpen {
			needed |= prunePass
		}
	}
	return needed
}

// areDistinct is true where the first key tells all items apart, as a name does.
func (s *screen) areDistinct(items []any) bool {
	seen := map[any]bool{}
	for _, item := range items {
		if len(s.schema.XListMapKeys) > 0 {
			fields, _ := item.(map[string]any)
			item = fields[s.schema.XListMapKeys[0]]
		}
		if !isSmallScalar(item) || seen[item] {
			return false
		}
		seen[item] = true
	}
	return true
}

// rootScreen returns that of a whole object. No pass looks into its metadata, unless the CRD restricts the name.
func rootScreen(root *apiextensionsv1.JSONSchemaProps) *screen {
	s := &screen{schema: root, isRoot: true}
	if metadata := s.prepared().fields["metadata"]; metadata != nil {
		metadata.prepared().isOpen = true
	}
	return s
}
