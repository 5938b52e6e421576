package engine

import (
	"context"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Mutate resolves a Workflow, and returns the object to store. It reports only
// what Validate will not be able to see. An error means that it could not decide.
func (e *Engine) Mutate(ctx context.Context, req Request) (map[string]any, Verdict, error) {
	if req.kind() != KindWorkflow || req.Object == nil || req.untouched() || req.terminating() && req.sameSpec() {
		return req.Object, Verdict{}, nil
	}
	r, err := e.begin(ctx, req)
	if err != nil {
		return nil, Verdict{}, err
	}
	if verdict, past := r.checkSize(); past {
		return req.Object, verdict, nil
	}
	schema, err := e.Cluster.WorkflowSchema(ctx)
	if err != nil {
		return nil, Verdict{}, err
	}
	m := newMutation(r, schema)
	manifest := m.findManifest()
	if err := m.run(ctx, manifest); err != nil {
		return nil, Verdict{}, err
	}
	if manifest != nil && manifest.Otherwise != nil && len(m.denied(m.findings)) > 0 {
		second := newMutation(r, schema)
		err := second.run(ctx, manifest.Otherwise)
		if err == nil && len(second.denied(second.findings)) == 0 {
			second.doubtPreview(m.denied(m.findings))
			m = second
		}
	}
	return m.out, r.rule(m.judgement), nil
}

// run takes nil for an update that carries no manifest.
func (m *mutation) run(ctx context.Context, manifest *reapply.Manifest) error {
	switch {
	case m.settled():
	case manifest == nil && m.storedMode() == policy.Inline && m.write().ByClientSideHelm():
		m.keepHelmPatch()
	case manifest == nil:
		m.keepEdit()
	default:
		if err := m.resolve(ctx, manifest); err != nil {
			return err
		}
		if !manifest.Edit {
			m.checkFrozen()
		}
	}
	return nil
}

func (req Request) write() reapply.Request {
	return reapply.Request{Workflow: req.Object, Old: req.Old, Manager: req.FieldManager, DryRun: req.DryRun}
}

// untouched is the webhook's match condition, for a configuration without it.
func (req Request) untouched() bool {
	if req.write().ByClientSideHelm() || req.write().MayBePreview() {
		return false // all that they have removed may be the overrides, which are not stored
	}
	return req.Old != nil && req.sameSpec() && maps.Equal(annotationsOf(req.Object), annotationsOf(req.Old)) &&
		reflect.DeepEqual(reapply.AppliedSpecs(req.Object), reapply.AppliedSpecs(req.Old))
}

// mutation is a Workflow on its way to being stored.
type mutation struct {
	*review
	judgement
	schema *crd.Schema
	out    object

	settings, oldSettings settings
	// record is the stored object's, and recordErr says why that cannot be read.
	record    *reapply.Record
	recordErr error
	// brought is the record that the request carries, if it is well-formed.
	brought *reapply.Record
	// foreign are other managers' fields, while they are lifted out of an inline Workflow.
	foreign reapply.Foreign
}

func newMutation(r *review, schema *crd.Schema) *mutation {
	m := &mutation{review: r, schema: schema, out: runtime.DeepCopyJSON(r.Object)}
	m.settings, m.findings = readSettings(annotationsOf(r.Object), annotationsOf(r.Old))
	m.oldSettings, _ = readSettings(annotationsOf(r.Old), nil)
	m.record, m.recordErr = reapply.Read(r.Old)
	m.brought, _ = reapply.Read(r.Object)
	return m
}

func (m *mutation) findManifest() *reapply.Manifest {
	if m.Old == nil {
		return reapply.Created(m.Object, m.schema)
	}
	if manifest := m.write().Manifest(m.schema); manifest != nil {
		return manifest
	}
	byHelm := m.write().ByClientSideHelm()
	// Where the spec is stored as written, an edit of its overrides calls for new stamps too.
	if m.storedMode() == policy.Annotate && !m.sameSpec() && (byHelm || hasOverrides(m.Object) || hasOverrides(m.Old)) {
		return reapply.Edited(m.Object)
	}
	// So it is too where resolving changed nothing, and Helm has sent all overrides, as it does when one changes.
	if byHelm && hasOverrides(m.Object) && m.record != nil && len(m.record.Changed) == 0 {
		return reapply.Edited(m.Object)
	}
	return nil
}

// settled reports an object that brings its own resolution: Gantry's output on
// a second pass, or a restored backup. Validate judges it all the same.
func (m *mutation) settled() bool {
	switch {
	case m.brought == nil:
		return false
	case m.Old == nil:
		return !hasOverrides(m.Object)
	}
	isNew := annotationsOf(m.Object)[reapply.AnnotationRecord] != annotationsOf(m.Old)[reapply.AnnotationRecord]
	return isNew && m.brought.Describes(m.Object) && (m.brought.Mode == policy.Annotate || !hasOverrides(m.Object))
}

// resolve does for a manifest what a create of it would do, given the stored mode and facts.
func (m *mutation) resolve(ctx context.Context, manifest *reapply.Manifest) error {
	mode, ok := m.chooseMode(manifest)
	if !ok {
		return nil
	}
	if m.Old != nil && m.record == nil && m.recordErr == nil && m.sameSpec() {
		m.restoreRecord() // an object from before Gantry stays as it is until its spec changes
		return nil
	}
	if mode == policy.Inline && m.record != nil && !manifest.Whole {
		m.foreign = reapply.FindForeign(m.Object, manifest, m.schema)
		reapply.Undo(m.out, m.record, manifest, m.schema)
		m.foreign.Lift(m.out, manifest, m.schema)
		defer func() { m.foreign.PutBack(m.out, m.schema) }()
	}
	defer m.restoreForeignOverrides(m.takeOverrides(manifest, mode))

	w, found := resolve.Parse(m.out, m.schema.Props)
	if w == nil {
		m.unresolvable(mode, found)
		return nil
	}
	d, err := m.detect(ctx, w, m.forced(mode), m.record)
	if err != nil {
		return err
	}
	if d.missing != "" {
		m.withoutFacts(mode, manifest, w, d)
		return nil
	}
	result, lint := w.Resolve(d.facts)
	if result == nil {
		m.unresolvable(mode, lint)
		return nil
	}

	record := &reapply.Record{Version: reapply.Version, Mode: mode, Facts: &d.facts, Inputs: d.inputs}
	stamps := result.Annotations
	if manifest.Rendered() {
		stamps = stampsOf(manifest.Annotations)
	}
	if mode == policy.Inline {
		obstacle := m.inline(result, record, stamps)
		if obstacle == "" {
			m.add(append(lint, d.findings...)...)
			m.warnOfApplier(w)
			return nil
		}
		m.fallBack(obstacle)
	}
	m.annotate(manifest, record, stamps)
	return nil
}

// takeOverrides puts the manifest's own overrides in the spec, and returns any that someone else has patched in.
func (m *mutation) takeOverrides(manifest *reapply.Manifest, mode policy.Mode) (foreign any) {
	spec := fieldpath.At[object](m.out, "spec")
	switch {
	case mode == policy.Annotate || spec == nil:
	case manifest.Overrides != nil:
		spec["overrides"] = manifest.Overrides
	default:
		foreign = spec["overrides"]
		delete(spec, "overrides")
	}
	return foreign
}

func (m *mutation) restoreForeignOverrides(foreign any) {
	if foreign != nil {
		fieldpath.At[object](m.out, "spec")["overrides"] = foreign
		m.leftUnresolved(overridesPath, "came from an edit and not from this manifest, and are left to the controller; move them into the manifest")
	}
}

func hasOverrides(workflow object) bool {
	overrides := fieldpath.At[any](workflow, "spec", "overrides")
	list, isList := overrides.([]any)
	return overrides != nil && (!isList || len(list) > 0)
}
