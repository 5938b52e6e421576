package reapply

// The API server works out field ownership before admission, so a request's
// managedFields say which fields the manifest had.

import (
	"reflect"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/digest"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// isServerSide recognises a server-side apply of a whole Workflow.
func (r Request) isServerSide() bool {
	spec := fieldpath.At[object](entry(r.Workflow, r.Manager, "Apply"), "fieldsV1", "f:spec")
	switch {
	case fieldpath.At[any](spec, "f:jobTemplate", "f:spec", "f:workload", "f:trainJob", "f:runtimeRef") == nil:
		return false // it applies a part, such as a label
	case spec["f:overrides"] != nil && overridesOf(r.Workflow) == nil:
		return false // the claim is left from an earlier apply
	}
	return !r.patched()
}

func (r Request) serverSide(schema *crd.Schema) *Manifest {
	if !r.isServerSide() {
		return nil
	}
	claims := fieldpath.At[object](entry(r.Workflow, r.Manager, "Apply"), "fieldsV1")
	projected, _ := project(r.Workflow, claims, schema.Structural).(object)
	return newManifest(projected)
}

// patched reports whether the manager, which also applies, sent a patch this time.
func (r Request) patched() bool {
	now := entry(r.Workflow, r.Manager, "Update")
	before := entry(r.Old, r.Manager, "Update")
	return now != nil && (!reflect.DeepEqual(now["time"], before["time"]) || !subset(fieldpath.At[object](now, "fieldsV1"), fieldpath.At[object](before, "fieldsV1")))
}

func subset(claims, of object) bool {
	for key := range claims {
		if of[key] == nil || !subset(fieldpath.At[object](claims, key), fieldpath.At[object](of, key)) {
			return false
		}
	}
	return true
}

func entry(workflow object, manager, operation string) object {
	for _, item := range fieldpath.At[[]any](workflow, "metadata", "managedFields") {
		if e, _ := item.(object); e["manager"] == manager && e["operation"] == operation && e["subresource"] == nil {
			return e
		}
	}
	return nil
}

// AppliedSpecs returns, by manager, what each Apply entry claims of the spec.
func AppliedSpecs(workflow map[string]any) map[string]any {
	claims := map[string]any{}
	for _, item := range fieldpath.At[[]any](workflow, "metadata", "managedFields") {
		e, _ := item.(object)
		if spec := fieldpath.At[any](e, "fieldsV1", "f:spec"); spec != nil && e["operation"] == "Apply" {
			claims[fieldpath.At[string](e, "manager")] = spec
		}
	}
	return claims
}

// project returns the part of a value that the claims cover.
func project(value any, claims object, schema *structuralschema.Structural) any {
	switch value := value.(type) {
	case object:
		if ptr.Deref(schema.XMapType, "") == "atomic" {
			return value
		}
		kept := object{}
		for key, child := range value {
			if below, ok := claims["f:"+key].(object); ok {
				kept[key] = project(child, below, property(schema, key))
			}
		}
		return kept
	case []any:
		if len(claims) == 0 || schema.Items == nil {
			return value // an atomic list
		}
		return projectItems(value, claims, schema)
	}
	return value
}

// projectItems keeps the claimed items of a keyed list or a set.
func projectItems(items []any, claims object, schema *structuralschema.Structural) []any {
	byIdentity := map[string]object{}
	for claim := range claims {
		var identity any
		if _, encoded, _ := strings.Cut(claim, ":"); json.Unmarshal([]byte(encoded), &identity) == nil {
			byIdentity[digest.Of(identity)] = fieldpath.At[object](claims, claim)
		}
	}
	kept := []any{}
	for _, item := range items {
		identity := item
		if fields, ok := item.(object); ok && len(schema.XListMapKeys) > 0 {
			keys := object{}
			for _, key := range schema.XListMapKeys {
				keys[key] = fields[key]
			}
			identity = keys
		}
		if below, ok := byIdentity[digest.Of(identity)]; ok {
			kept = append(kept, project(item, below, schema.Items))
		}
	}
	return kept
}
