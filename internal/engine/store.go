package engine

// The ways in which a mutation can end: resolved in place, only stamped, or left alone.

import (
	"reflect"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// inline writes the result into the spec, or says why that would lose something.
func (m *mutation) inline(result *resolve.Result, record *reapply.Record, stamps map[string]string) (obstacle string) {
	if m.losesMetadata(result) {
		return "an override sets jobTemplate.metadata, which the CRD would drop"
	}
	resolved := runtime.DeepCopyJSON(m.out)
	record.Changed = reapply.Overlay(fieldpath.At[object](resolved, "spec"), result)
	if record.Changed != nil {
		m.schema.Default(resolved)
	}
	m.foreign.PutBack(resolved, m.schema)

	// The CRD would answer 422, on which Flux may delete the live object.
	var refusals []finding.Finding
	if record.Changed != nil {
		refusals = m.newRefusals(resolved)
	}
	if len(refusals) > 0 && len(m.denied(refusals)) == 0 {
		m.origins = result.Origins
		m.add(refusals...)
		return "the CRD would refuse the result"
	}

	record.Origins = result.Origins
	fits := stamp(resolved, stamps, record)
	if !fits {
		record.Origins = nil // they only improve messages, so they go first
		fits = stamp(resolved, stamps, record)
	}
	if !fits {
		return "the record of the changes would not fit in the annotations"
	}
	m.out, m.origins = resolved, result.Origins
	m.add(refusals...)
	for _, f := range m.foreign.Overridden(result) {
		m.written = append(m.written, finding.New(finding.WorkflowNoEffect, specPath.Child(f.Keys[0], f.Keys[1:]...),
			"stays as the manager %s set it, and not as an override does; have that manager remove it, or set it in the manifest too", finding.Quote(f.Manager)))
	}
	return ""
}

// newRefusals returns what the CRD refuses in a resolved Workflow, and did not in the stored one.
func (m *mutation) newRefusals(resolved object) []finding.Finding {
	if m.Old != nil && reflect.DeepEqual(resolved["spec"], m.Old["spec"]) {
		return nil
	}
	errs := m.schema.Validate(resolved)
	if len(errs) > 0 && m.Old != nil {
		errs = crd.Except(errs, m.schema.Validate(m.Old))
	}
	return refusedByCRD(KindWorkflow, errs, nil)
}

func (m *mutation) losesMetadata(result *resolve.Result) bool {
	metadata := fieldpath.At[object](result.Spec, "jobTemplate", "metadata")
	if reflect.DeepEqual(metadata, fieldpath.At[object](result.Base, "jobTemplate", "metadata")) {
		return false
	}
	probe := runtime.DeepCopyJSON(object{"spec": object{"jobTemplate": object{"metadata": metadata}}})
	return len(m.schema.Decode(probe)) > 0
}

// annotate leaves the spec as the manifest has it. Validate reports on its overrides.
func (m *mutation) annotate(manifest *reapply.Manifest, record *reapply.Record, stamps map[string]string) {
	m.restoreOverrides()
	record.Mode, record.Changed, record.Origins = policy.Annotate, nil, nil
	if m.settings.forced != "" && record.Facts.Platform == m.settings.forced {
		stamps, record.Facts, record.Inputs = nil, nil, "" // the controller will not use them
	}
	if !stamp(m.out, stamps, record) {
		stamp(m.out, nil, nil)
	}
	if manifest.LostNulls {
		m.leftUnresolved(overridesPath, "have nulls that client-side apply removed, so the controller will not delete those fields; use kubectl apply --server-side")
	}
	if m.write().RisksNulls() {
		m.leftUnresolved(overridesPath, "lose their nulls when client-side Helm upgrades them, and the controller then keeps those fields; remove fields with jobTemplatePatch, or upgrade with --force")
	}
}

// withoutFacts stamps nothing, since onprem and unknown would be a guess.
func (m *mutation) withoutFacts(mode policy.Mode, manifest *reapply.Manifest, w *resolve.Workflow, d detection) {
	var stamps map[string]string
	if manifest.Rendered() {
		stamps = stampsOf(manifest.Annotations)
	}
	if mode == policy.Inline || m.Old == nil {
		m.add(d.findings...)
	}
	if mode == policy.Inline && m.Old != nil && !w.HasOverrides() {
		// With nothing to match, the facts do not matter and the mode can stay.
		if result, _ := w.Resolve(d.facts); result != nil && m.inline(result, &reapply.Record{Version: reapply.Version, Mode: mode}, stamps) == "" {
			return
		}
	}
	if mode == policy.Inline && (w.HasOverrides() || m.settings.forced != "") {
		m.fallBack(d.missing)
	}
	m.restoreOverrides()
	stamp(m.out, stamps, nil)
}

// unresolvable leaves the spec to the controller, in case the policy lets the failure pass.
func (m *mutation) unresolvable(mode policy.Mode, failure []finding.Finding) {
	m.restoreOverrides()
	if mode == policy.Annotate && m.Old != nil {
		m.restoreRecord() // Validate sees the failure too, and knows whether it is an old one
		return
	}
	m.add(failure...)
	if len(m.denied(failure)) == 0 {
		m.fallBack("they do not resolve")
		stamp(m.out, nil, nil)
	}
}

// fallBack gives up on resolving in place, which only a create can do.
func (m *mutation) fallBack(reason string) {
	switch {
	case len(m.denied(m.findings)) > 0:
	case m.Old != nil:
		m.frozen(overridesPath, "cannot be resolved in place as before, because %s", reason)
	case m.settings.forced != "":
		m.leftUnresolved(overridesPath, "are left to the controller, which ignores the forced platform, because %s", reason)
	default:
		m.leftUnresolved(overridesPath, "are left to the controller, because %s", reason)
	}
}

// keepEdit passes an edit of the stored object, with the record put back.
func (m *mutation) keepEdit() {
	m.restoreRecord()
	const fix = "since an edit does not carry the manifest; apply the whole manifest instead"
	if m.storedMode() == policy.Inline && hasOverrides(m.Object) && !reflect.DeepEqual(fieldpath.At[any](m.Object, "spec", "overrides"), fieldpath.At[any](m.Old, "spec", "overrides")) {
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

// restoreOverrides takes back takeOverrides, for a spec that is stored as it came.
func (m *mutation) restoreOverrides() {
	if spec, sent := fieldpath.At[object](m.out, "spec"), fieldpath.At[any](m.Object, "spec", "overrides"); spec["overrides"] != nil && sent != nil {
		spec["overrides"] = sent
	}
}

func (m *mutation) leftUnresolved(path *field.Path, format string, args ...any) {
	m.add(finding.New(finding.WorkflowLeftUnresolved, path, format, args...))
}
