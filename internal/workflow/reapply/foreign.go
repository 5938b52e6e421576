package reapply

import (
	"maps"
	"reflect"
	"slices"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Another manager may own a field within an object that an override adds or
// replaces whole. Such fields are lifted out before the manifest is resolved, so
// that the result is the manifest's alone, and are put back on top of it.

// ForeignField is a value of the spec that another manager has set. A list counts as one value.
type ForeignField struct {
	Keys    []string
	Manager string

	value, defaultValue any
}

// Foreign is all such fields of a request.
type Foreign []ForeignField

// FindForeign leaves out the managers that have written a whole Workflow. They are
// earlier appliers, or a restore, and own even what overrides and defaults added.
func FindForeign(workflow map[string]any, manifest *Manifest, schema *crd.Schema) Foreign {
	var foreign Foreign
	for _, item := range fieldpath.At[[]any](workflow, "metadata", "managedFields") {
		managed, _ := item.(map[string]any)
		claims := maps.Clone(fieldpath.At[map[string]any](managed, "fieldsV1", "f:spec"))
		if fieldpath.At[any](claims, "f:jobTemplate", "f:spec", "f:workload") != nil {
			continue
		}
		delete(claims, "f:overrides")
		owner := ForeignField{Manager: fieldpath.At[string](managed, "manager")}
		foreign = append(foreign, owner.below(claims, fieldpath.At[map[string]any](workflow, "spec"), manifest.spec, property(schema.Structural(), "spec"))...)
	}
	return foreign
}

// below returns the claimed values within an object that the manifest does not have too.
func (parent ForeignField) below(claims, request, manifest map[string]any, schema *structuralschema.Structural) Foreign {
	var found Foreign
	for _, key := range slices.Sorted(maps.Keys(request)) {
		childClaims, claimed := claims["f:"+key].(map[string]any)
		if !claimed {
			continue
		}
		child := ForeignField{
			Keys: append(slices.Clip(parent.Keys), key), Manager: parent.Manager, value: request[key],
			defaultValue: property(schema, key).Default.Object,
		}
		if fields, isObject := child.value.(map[string]any); isObject {
			found = append(found, child.below(childClaims, fields, fieldpath.At[map[string]any](manifest, key), property(schema, key))...)
		} else if !reflect.DeepEqual(child.value, manifest[key]) {
			found = append(found, child)
		}
	}
	return found
}

// Lift takes the fields out of a Workflow.
func (foreign Foreign) Lift(workflow map[string]any, manifest *Manifest, schema *crd.Schema) {
	for _, f := range foreign {
		undo(fieldpath.At[map[string]any](workflow, "spec"), manifest.spec, f.Keys, property(schema.Structural(), "spec"))
	}
	if len(foreign) > 0 {
		schema.Default(workflow)
	}
}

// PutBack writes the fields into a Workflow.
func (foreign Foreign) PutBack(workflow map[string]any, schema *crd.Schema) {
	for _, f := range foreign {
		_ = unstructured.SetNestedField(fieldpath.At[map[string]any](workflow, "spec"), f.value, f.Keys...) // its parents are objects, or absent
	}
	if len(foreign) > 0 {
		schema.Default(workflow)
	}
}

// Overridden returns the fields to which an override gives another value.
func (foreign Foreign) Overridden(result *resolve.Result) Foreign {
	return slices.DeleteFunc(slices.Clone(foreign), func(f ForeignField) bool {
		resolved := fieldpath.At[any](result.Spec, f.Keys...)
		return resolved == nil || slices.ContainsFunc([]any{f.value, f.defaultValue, fieldpath.At[any](result.Base, f.Keys...)}, func(other any) bool {
			return reflect.DeepEqual(resolved, other)
		})
	})
}
