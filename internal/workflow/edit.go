package workflow

import (
	"reflect"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
)

// keepEdit passes an edit of the stored object, with the record put back.
func (m *mutation) keepEdit() {
	m.restoreRecord()
	const fix = "since an edit does not carry the manifest; apply the whole manifest instead"
	if m.storedMode() == policy.Inline && HasOverrides(m.Object) && !reflect.DeepEqual(fieldpath.At[any](m.Object, "spec", "overrides"), fieldpath.At[any](m.Old, "spec", "overrides")) {
		m.leftUnresolved(overridesPath, "were not resolved and are left to the controller, "+fix)
	}
	if m.settings.forced != m.oldSettings.forced {
		m.leftUnresolved(annotationsPath.Key(AnnotationPlatform), "was not applied, "+fix)
	} else if key := m.modeChange(); key != "" {
		m.leftUnresolved(annotationsPath.Key(key), "was not applied, since the mode is fixed at create; create the Workflow anew to change it")
	}
}

// restoreRecord lets an edit remove only a record that cannot be read.
func (m *mutation) restoreRecord() {
	annotations := annotationsOf(m.out)
	stored, had := annotationsOf(m.Old)[reapply.AnnotationRecord]
	switch text, has := annotations[reapply.AnnotationRecord]; {
	case text == stored && has == had, m.recordErr != nil && !has:
	case had:
		setAnnotations(m.out, labels.Merge(annotations, labels.Set{reapply.AnnotationRecord: stored}))
	default:
		delete(annotations, reapply.AnnotationRecord)
		setAnnotations(m.out, annotations)
	}
}
