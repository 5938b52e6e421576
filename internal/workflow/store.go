package workflow

// The ways in which a mutation can end: resolved in place, only stamped, or left alone.

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// store writes a result in place, or else only its annotations.
func (m *mutation) store(mode policy.Mode, manifest *reapply.Manifest, r Resolution) {
	record := &reapply.Record{Version: reapply.Version, Mode: mode, Facts: &r.Facts, Inputs: reapply.Inputs(r.Parsed, m.forced(mode))}
	stamps := r.Result.Annotations
	if manifest.Rendered() {
		stamps = stampsOf(manifest.Annotations)
	}
	if mode == policy.Inline {
		obstacle := m.inline(r.Result, record, stamps)
		if obstacle == "" {
			m.add(slices.Concat(r.ResolveFindings, r.DetectionFindings())...)
			m.warnOfApplier(r.Parsed)
			return
		}
		m.fallBack(obstacle)
	}
	m.annotate(manifest, record, stamps)
}

// inline writes the result into the spec, or says why that would lose something.
func (m *mutation) inline(result *resolve.Result, record *reapply.Record, stamps map[string]string) (obstacle string) {
	if m.losesMetadata(result) {
		return "an override sets jobTemplate.metadata, which the CRD would drop"
	}
	resolved := copyWithoutOverrides(m.out)
	record.Changed = reapply.Overlay(fieldpath.At[map[string]any](resolved, "spec"), result)
	if record.Changed != nil {
		m.schema.Default(resolved)
	}
	m.foreign.PutBack(resolved, m.schema)

	// The CRD would answer 422, on which Flux may delete the live object.
	var refusals []finding.Finding
	if record.Changed != nil {
		refusals = inOwnWords(m.newRefusals(resolved), result)
	}
	if len(refusals) > 0 && !slices.ContainsFunc(refusals, m.Denies) {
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
		m.findings = append(m.findings, finding.New(finding.WorkflowNoEffect, specPath.Child(f.Keys[0], f.Keys[1:]...),
			"stays as the manager %s set it, and not as an override does; have that manager remove it, or set it in the manifest too", finding.Quote(f.Manager)))
	}
	return ""
}

func copyWithoutOverrides(workflow map[string]any) map[string]any {
	workflow = maps.Clone(workflow)
	spec := maps.Clone(fieldpath.At[map[string]any](workflow, "spec"))
	delete(spec, "overrides")
	workflow["spec"] = spec
	return runtime.DeepCopyJSON(workflow)
}

// newRefusals returns what the CRD refuses in a resolved Workflow, and did not in the stored one.
func (m *mutation) newRefusals(resolved map[string]any) []finding.Finding {
	if m.Old != nil && reflect.DeepEqual(resolved["spec"], m.Old["spec"]) {
		return nil
	}
	errs := m.schema.Validate(resolved)
	if len(errs) > 0 && m.Old != nil {
		errs = crd.Except(errs, m.schema.Validate(m.Old))
	}
	return SchemaRules.Findings(errs, nil)
}

// inOwnWords words the CRD's refusals as the validator would, where Gantry has a check of its own for the field.
func inOwnWords(refusals []finding.Finding, result *resolve.Result) []finding.Finding {
	if len(refusals) == 0 {
		return nil
	}
	own := result.Check()
	for i, refusal := range refusals {
		isSame := func(f finding.Finding) bool { return f.Rule == refusal.Rule && f.Path == refusal.Path && f.MayDeny() }
		if at := slices.IndexFunc(own, isSame); at >= 0 {
			refusals[i] = own[at]
		}
	}
	return refusals
}

func (m *mutation) losesMetadata(result *resolve.Result) bool {
	metadata := fieldpath.At[map[string]any](result.Spec, "jobTemplate", "metadata")
	if reflect.DeepEqual(metadata, fieldpath.At[map[string]any](result.Base, "jobTemplate", "metadata")) {
		return false
	}
	probe := runtime.DeepCopyJSON(map[string]any{"spec": map[string]any{"jobTemplate": map[string]any{"metadata": metadata}}})
	return len(m.schema.Decode(probe)) > 0
}

// annotate leaves the spec as the manifest has it. Validate reports on its overrides.
func (m *mutation) annotate(manifest *reapply.Manifest, record *reapply.Record, stamps map[string]string) {
	m.restoreOverrides()
	record.Mode, record.Changed, record.Origins = policy.Annotate, nil, nil
	if m.settings.forced != "" && record.Facts.Platform == m.settings.forced {
		stamps, record.Facts, record.Inputs = nil, nil, "" // the controller will not use them
	}
	if m.applier.ByTerraform() && !manifest.Rendered() {
		stamps = maps.Clone(stamps)
		delete(stamps, resolve.AnnotationApplied) // an update could not keep it true
	}
	fits := stamp(m.out, stamps, record)
	if !fits {
		stamp(m.out, nil, nil)
	}
	m.reportLostNulls(manifest)
	if m.applier.RisksNulls() {
		m.leftUnresolved(overridesPath,
			"lose their nulls when client-side Helm upgrades them, and the controller then keeps those fields; remove fields with jobTemplatePatch, or upgrade with --force")
	}
}

// withoutFacts stamps nothing, since onprem and unknown would be a guess.
func (m *mutation) withoutFacts(mode policy.Mode, manifest *reapply.Manifest, r Resolution) {
	var stamps map[string]string
	if manifest.Rendered() {
		stamps = stampsOf(manifest.Annotations)
	}
	if mode == policy.Inline || m.Old == nil {
		m.add(r.DetectionFindings()...)
	}
	if mode == policy.Inline && m.Old != nil && !r.Parsed.HasOverrides() && r.Result != nil {
		// With nothing to match, the facts do not matter and the mode can stay.
		obstacle := m.inline(r.Result, &reapply.Record{Version: reapply.Version, Mode: mode}, stamps)
		if obstacle == "" {
			return
		}
	}
	if mode == policy.Inline && (r.Parsed.HasOverrides() || m.settings.forced != "") {
		m.fallBack(r.whyFactsAreGuessed())
	}
	m.restoreOverrides()
	stamp(m.out, stamps, nil)
	m.reportLostNulls(manifest)
}

// unresolvable leaves the spec to the controller, in case the policy lets the failure pass.
func (m *mutation) unresolvable(mode policy.Mode, failure []finding.Finding) {
	m.restoreOverrides()
	if mode == policy.Annotate && m.Old != nil {
		m.restoreRecord() // Validate sees the failure too, and knows whether it is an old one
		return
	}
	m.add(failure...)
	if !slices.ContainsFunc(failure, m.Denies) {
		m.fallBack("they do not resolve")
		stamp(m.out, nil, nil)
	}
}

// fallBack gives up on resolving in place, which only a create can do.
func (m *mutation) fallBack(reason string) {
	switch {
	case m.isDenied():
	case m.Old != nil:
		m.frozen(overridesPath, "cannot be resolved in place as before, because %s", reason)
	case m.settings.forced != "":
		m.leftUnresolved(overridesPath, "are left to the controller, which ignores the forced platform, because %s", reason)
	default:
		m.leftUnresolved(overridesPath, "are left to the controller, because %s", reason)
	}
}

// restoreOverrides takes back takeOverrides, for a spec that is stored as it came.
func (m *mutation) restoreOverrides() {
	if spec, sent := fieldpath.At[map[string]any](m.out, "spec"), fieldpath.At[any](m.Object, "spec", "overrides"); spec["overrides"] != nil && sent != nil {
		spec["overrides"] = sent
	}
}

func (m *mutation) leftUnresolved(path *field.Path, format string, args ...any) {
	m.add(finding.New(finding.WorkflowLeftUnresolved, path, format, args...))
}
