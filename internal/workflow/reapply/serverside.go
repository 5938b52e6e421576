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
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// isServerSide recognises a server-side apply of a whole Workflow.
func (r Request) isServerSide() bool {
	spec := fieldpath.At[map[string]any](entry(r.Workflow, r.Manager, "Apply"), "fieldsV1", "f:spec")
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
	claims := fieldpath.At[map[string]any](entry(r.Workflow, r.Manager, "Apply"), "fieldsV1")
	projected, _ := project(r.Workflow, claims, schema.Structural()).(map[string]any)
	return newManifest(projected)
}

// patched reports whether the manager, which also applies, sent a patch this time.
func (r Request) patched() bool {
	now := entry(r.Workflow, r.Manager, "Update")
	before := entry(r.Old, r.Manager, "Update")
	return now != nil && (!reflect.DeepEqual(now["time"], before["time"]) || !subset(fieldpath.At[map[string]any](now, "fieldsV1"), fieldpath.At[map[string]any](before, "fieldsV1")))
}

func subset(claims, of map[string]any) bool {
	for key := range claims {
		if of[key] == nil || !subset(fieldpath.At[map[string]any](claims, key), fieldpath.At[map[string]any](of, key)) {
			return false
		}
	}
	return true
}

func entry(workflow map[string]any, manager, operation string) map[string]any {
	for _, item := range fieldpath.At[[]any](workflow, "metadata", "managedFields") {
		if e, _ := item.(map[string]any); e["manager"] == manager && e["operation"] == operation && e["subresource"] == nil {
			return e
		}
	}
	return nil
}

// AppliedSpecs returns, by manager, what each Apply entry claims of the spec.
func AppliedSpecs(workflow map[string]any) map[string]any {
	claims := map[string]any{}
	for _, item := range fieldpath.At[[]any](workflow, "metadata", "managedFields") {
		e, _ := item.(map[string]any)
		if spec := fieldpath.At[any](e, "fieldsV1", "f:spec"); spec != nil && e["operation"] == "Apply" {
			claims[fieldpath.At[string](e, "manager")] = spec
		}
	}
	return claims
}

// project returns the part of a value that the claims cover.
func project(value any, claims map[string]any, schema *structuralschema.Structural) any {
	switch value := value.(type) {
	case map[string]any:
		if ptr.Deref(schema.XMapType, "") == "atomic" {
			return value
		}
		kept := map[string]any{}
		for key, child := range value {
			if below, ok := claims["f:"+key].(map[string]any); ok {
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
func projectItems(items []any, claims map[string]any, schema *structuralschema.Structural) []any {
	byIdentity := map[string]map[string]any{}
	for claim := range claims {
		var identity any
		if _, encoded, _ := strings.Cut(claim, ":"); json.Unmarshal([]byte(encoded), &identity) == nil {
			byIdentity[untyped.Digest(identity)] = fieldpath.At[map[string]any](claims, claim)
		}
	}
	kept := []any{}
	for _, item := range items {
		identity := item
		if fields, ok := item.(map[string]any); ok && len(schema.XListMapKeys) > 0 {
			keys := map[string]any{}
			for _, key := range schema.XListMapKeys {
				keys[key] = fields[key]
			}
			identity = keys
		}
		if below, ok := byIdentity[untyped.Digest(identity)]; ok {
			kept = append(kept, project(item, below, schema.Items))
		}
	}
	return kept
}
