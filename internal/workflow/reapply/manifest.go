package reapply

import (
	"reflect"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Manifest is what an applier sent, as far as a request shows it.
type Manifest struct {
	// Whole says that the request is the manifest, with nothing of the old object in it.
	Whole bool
	// Edit says that no applier sent it.
	Edit bool
	// Overrides are the manifest's own, or nil. The request may hold someone else's.
	Overrides any
	// LostNulls says that kubectl stripped nulls from the request's overrides, which Overrides has.
	LostNulls bool
	// Annotations are the manifest's own.
	Annotations map[string]any

	// Otherwise is a second reading of a request that does not show all of its manifest, or nil.
	Otherwise *Manifest

	spec map[string]any
}

func newManifest(workflow map[string]any) *Manifest {
	spec := fieldpath.At[map[string]any](workflow, "spec")
	return &Manifest{spec: spec, Overrides: spec["overrides"], Annotations: fieldpath.At[map[string]any](workflow, "metadata", "annotations")}
}

// Rendered reports whether the manifest is the output of an earlier resolution.
func (m *Manifest) Rendered() bool {
	overrides, _ := m.Overrides.([]any)
	return len(overrides) == 0 && m.Annotations[resolve.AnnotationPlatform] != nil
}

// Created returns the manifest of a create.
func Created(workflow map[string]any, schema *crd.Schema) *Manifest {
	m := newManifest(workflow)
	m.Whole = true
	if applied := lastApplied(workflow, schema); applied != nil && sameOverrides(applied, workflow) {
		m.Overrides, m.LostNulls = applied.Overrides, applied.LostNulls
	}
	return m
}

// Manifest returns the one that an update carries, or nil if the update is an edit of the stored object.
func (r Request) Manifest(schema *crd.Schema) *Manifest {
	workflow, old := r.Workflow, r.Old
	m := r.serverSide(schema)
	if m == nil && r.MayBePreview() {
		m = previewed(workflow, old, schema)
	}
	if m == nil {
		m = clientSide(workflow, old, schema)
	}
	if m == nil && replaced(workflow, old) {
		m = newManifest(workflow)
		m.Whole = true
	}
	// A manifest made from `kubectl get` is the resolved object itself.
	if m != nil && m.Overrides == nil && m.Annotations[AnnotationRecord] != nil {
		return nil
	}
	return m
}

// replaced tells `kubectl replace` from an edit that only removes the record.
func replaced(workflow, old map[string]any) bool {
	_, recorded := annotation(workflow, AnnotationRecord)
	_, stamped := annotation(workflow, resolve.AnnotationPlatform)
	return !recorded && (!stamped || !reflect.DeepEqual(workflow["spec"], old["spec"]))
}

func overridesOf(workflow map[string]any) any {
	return fieldpath.At[any](workflow, "spec", "overrides")
}

// Edited returns an edited object as its own manifest, for one that is stored as written.
func Edited(workflow map[string]any) *Manifest {
	return &Manifest{Whole: true, Edit: true, Overrides: overridesOf(workflow)}
}
