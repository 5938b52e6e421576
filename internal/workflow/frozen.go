package workflow

import (
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Most of a job template cannot change once a Workflow exists. The CRD says so
// with a 422, on which Flux with force deletes the running Workflow. Gantry
// answers first, with a 403 that names the field.

func (m *mutation) frozen(path *field.Path, format string, args ...any) {
	m.add(finding.New(finding.WorkflowFrozen, path, format+"; delete the Workflow and create it anew, or give it a new name", args...))
}

func (m *mutation) checkFrozen() {
	if m.Old == nil || reflect.DeepEqual(m.out["spec"], m.Old["spec"]) || m.isDenied() {
		return
	}
	for _, err := range m.schema.Frozen(m.out, m.Old) {
		path := field.NewPath(err.Field)
		_, after := fieldpath.Follow(m.out, err.Field)
		_, before := fieldpath.Follow(m.Old, err.Field)
		// A rule about a field's presence sits on its parent, and names the field first.
		name, _, _ := strings.Cut(err.Detail, " ")
		if a, b := asObject(after)[name], asObject(before)[name]; (a == nil) != (b == nil) {
			m.frozen(path.Child(name), "cannot be added or removed once the Workflow exists")
		} else {
			m.frozen(firstDifference(before, after, path), "would change, and the CRD holds %s fixed", err.Field[strings.LastIndex(err.Field, ".")+1:])
		}
	}
}

func firstDifference(before, after any, path *field.Path) *field.Path {
	b, a := asObject(before), asObject(after)
	if a == nil || b == nil {
		return path
	}
	for _, key := range fieldpath.Keys(a, b) {
		if !reflect.DeepEqual(a[key], b[key]) {
			return firstDifference(b[key], a[key], path.Child(key))
		}
	}
	return path
}

func asObject(value any) map[string]any {
	fields, _ := value.(map[string]any)
	return fields
}
