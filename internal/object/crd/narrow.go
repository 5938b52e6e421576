package crd

// Each of the API server's passes walks a whole object, though few of its fields
// concern that pass. Given only the branches that lead to those, it does the same sooner.

import (
	"regexp"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/utils/ptr"
)

type structural = structuralschema.Structural

func hasDefault(s *structural) bool { return s.Default.Object != nil }

func isEmbedded(s *structural) bool { return s.XEmbeddedResource }

func hasUniqueItems(s *structural) bool { return ptr.Deref(s.XListType, "atomic") != "atomic" }

// narrow returns a schema without the branches in which no field is of concern, or nil if none is.
func narrow(s *structural, concerns func(*structural) bool) *structural {
	if s == nil {
		return nil
	}
	kept := *s
	kept.Items = narrow(s.Items, concerns)
	kept.Properties = map[string]structural{}
	kept.AdditionalProperties = nil
	for name, property := range s.Properties {
		if branch := narrow(&property, concerns); branch != nil {
			kept.Properties[name] = *branch
		}
	}
	if s.AdditionalProperties != nil {
		if branch := narrow(s.AdditionalProperties.Structural, concerns); branch != nil {
			kept.AdditionalProperties = &structuralschema.StructuralOrBool{Structural: branch, Bool: true}
		}
	}
	if !concerns(s) && kept.Items == nil && len(kept.Properties) == 0 && kept.AdditionalProperties == nil {
		return nil
	}
	return &kept
}

var mentionsOldSelf = regexp.MustCompile(`\boldSelf\b`)

// isTransitionRule reports CEL that compares an object with its old self, which a create has not.
func isTransitionRule(rule apiextensionsv1.ValidationRule) bool {
	return mentionsOldSelf.MatchString(rule.Rule) && !ptr.Deref(rule.OptionalOldSelf, false)
}

var mentionsName, mentionsObject = regexp.MustCompile(`\bself\.metadata\.name\b`), regexp.MustCompile(`\b(self|oldSelf)\b`)

func readsOnlyName(rule apiextensionsv1.ValidationRule) bool {
	return !mentionsObject.MatchString(mentionsName.ReplaceAllString(rule.Rule, ""))
}

// withoutTransitionRules returns a schema with only the CEL that a create is held to.
func withoutTransitionRules(whole *structural) *structural {
	kept := whole.DeepCopy()
	visitor := structuralschema.Visitor{Structural: func(s *structural) (changed bool) {
		s.XValidations = slices.DeleteFunc(slices.Clone(s.XValidations), isTransitionRule)
		return true
	}}
	visitor.Visit(kept)
	return kept
}

// onlyNameRules returns a schema with no fields, and the rules that read nothing but the object's name.
func onlyNameRules(root *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	narrowed := &apiextensionsv1.JSONSchemaProps{Type: "object"}
	for _, rule := range root.XValidations {
		if readsOnlyName(rule) && !isTransitionRule(rule) {
			narrowed.XValidations = append(narrowed.XValidations, rule)
		}
	}
	return narrowed
}
