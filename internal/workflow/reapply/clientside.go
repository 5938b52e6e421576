package reapply

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gantry-admission/gantry/internal/object/crd"
)

// clientSide recognises `kubectl apply` by its copy of the manifest: that has
// changed, or the overrides in it have come back.
func clientSide(workflow, old map[string]any, schema *crd.Schema) *Manifest {
	text, _ := annotation(workflow, corev1.LastAppliedConfigAnnotation)
	before, _ := annotation(old, corev1.LastAppliedConfigAnnotation)
	arrived := overridesOf(workflow) != nil && !reflect.DeepEqual(overridesOf(workflow), overridesOf(old))
	if text == before && !arrived {
		return nil
	}
	m := lastApplied(workflow, schema)
	switch {
	case m == nil || sameOverrides(m, workflow):
	case text == before:
		return nil // someone patched in other overrides
	case m.Overrides != nil && overridesOf(workflow) != nil:
		m.Overrides, m.LostNulls = overridesOf(workflow), false // an earlier webhook changed them
	}
	return m
}

// lastApplied returns kubectl's copy of the manifest as the API server would
// have decoded it, or nil.
func lastApplied(workflow map[string]any, schema *crd.Schema) *Manifest {
	applied := kubectlCopy(workflow)
	if applied["spec"] == nil {
		return nil
	}
	stripped := withoutNulls(applied).(map[string]any)
	schema.Decode(applied)
	schema.Decode(stripped)

	// kubectl strips nulls from all that it sends. In an override they mean "delete".
	m := newManifest(stripped)
	m.Overrides = overridesOf(applied)
	m.LostNulls = !reflect.DeepEqual(m.Overrides, overridesOf(stripped)) && !reflect.DeepEqual(m.Overrides, overridesOf(workflow))
	return m
}

// kubectlCopy returns the last-applied annotation's object, or nil.
func kubectlCopy(workflow map[string]any) (applied map[string]any) {
	text, _ := annotation(workflow, corev1.LastAppliedConfigAnnotation)
	if json.Unmarshal([]byte(text), &applied) != nil {
		return nil
	}
	return applied
}

func sameOverrides(m *Manifest, workflow map[string]any) bool {
	return reflect.DeepEqual(m.Overrides, overridesOf(workflow)) || reflect.DeepEqual(m.spec["overrides"], overridesOf(workflow))
}

func withoutNulls(value any) any {
	switch value := value.(type) {
	case map[string]any:
		kept := make(map[string]any, len(value))
		for key, child := range value {
			if child != nil {
				kept[key] = withoutNulls(child)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutNulls(item)
		}
		return kept
	}
	return value
}

// LosesNewNulls reports a lost null that would have deleted a field, and that the old object has not lost too. old may be nil.
func (m *Manifest) LosesNewNulls(old map[string]any, schema *crd.Schema) bool {
	before := lastApplied(old, schema)
	isOld := before != nil && before.LostNulls && reflect.DeepEqual(before.Overrides, m.Overrides)
	return !isOld && hasDeletion(m.Overrides)
}

// hasDeletion overlooks the null creationTimestamp that generated manifests have.
func hasDeletion(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			if child == nil && key != "creationTimestamp" || hasDeletion(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasDeletion)
	}
	return false
}
