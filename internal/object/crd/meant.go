package crd

// An unknown field is mostly a known one that is misspelt, or indented a level off.

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// outline is the fields that a kind has at one place. That of a list is its items'.
type outline func() map[string]outline

func noFields() map[string]outline { return nil }

// Meant returns what an unknown field of an object seems meant to be, as a fix, or "".
func (s *Schema) Meant(object map[string]any, path string) string {
	return meant(outlineOfSchema(s.Structural()), object, path)
}

// Meant is [Schema.Meant] for an object of a built-in kind, or of one that has a stand-in.
func Meant(object *unstructured.Unstructured, path string) string {
	if typed, err := scheme.Scheme.New(object.GroupVersionKind()); err == nil {
		return meant(outlineOfType(reflect.TypeOf(typed)), object.Object, path)
	}
	if s := StandIns.Schema(object.GroupVersionKind()); s != nil {
		return s.Meant(object.Object, path)
	}
	return ""
}

func meant(root outline, object map[string]any, path string) string {
	steps, _, rest := fieldpath.Reach(object, path)
	if rest != "" {
		return ""
	}
	name := steps[len(steps)-1]
	beside, outerFix := root(), ""
	parent, parentName := any(object), "the top level"
	for _, step := range steps[:len(steps)-1] {
		_, inList := parent.([]any)
		parent, _ = fieldpath.Child(parent, step)
		if inList {
			continue
		}
		if beside[name] != nil {
			outerFix = "it belongs under " + parentName + ", so indent it less"
		}
		if beside[step] == nil {
			return ""
		}
		beside, parentName = beside[step](), step
	}

	siblings := slices.Sorted(maps.Keys(beside))
	if inner := homeOf(name, beside, parent); inner != "" {
		return "it belongs under " + inner + ", so indent it more"
	}
	return finding.Hint(name, siblings, outerFix)
}

// homeOf returns the sibling that has a field of the name. One that is written comes before the others.
func homeOf(name string, beside map[string]outline, parent any) (home string) {
	for _, sibling := range slices.Sorted(maps.Keys(beside)) {
		if sibling == "status" || beside[sibling]()[name] == nil {
			continue
		}
		if _, isWritten := fieldpath.Child(parent, sibling); isWritten {
			return sibling
		}
		home = cmp.Or(home, sibling)
	}
	return home
}

func outlineOfSchema(s *structural) outline {
	return func() map[string]outline {
		if s.Items != nil {
			return outlineOfSchema(s.Items)()
		}
		fields := make(map[string]outline, len(s.Properties))
		for name, property := range s.Properties {
			fields[name] = outlineOfSchema(&property)
		}
		if metadata, has := s.Properties["metadata"]; has && len(metadata.Properties) == 0 {
			fields["metadata"] = outlineOfType(reflect.TypeFor[metav1.ObjectMeta]())
		}
		return fields
	}
}

func outlineOfType(t reflect.Type) outline {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		return outlineOfType(t.Elem())
	}
	if t.Kind() != reflect.Struct {
		return noFields
	}
	return func() map[string]outline {
		fields := map[string]outline{}
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" {
				fields[name] = outlineOfType(field.Type)
			} else if field.Anonymous {
				maps.Copy(fields, outlineOfType(field.Type)())
			}
		}
		return fields
	}
}
