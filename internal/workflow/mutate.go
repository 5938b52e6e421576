package workflow

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Mutator resolves a Workflow in the mode that it has, and stamps it.
type Mutator struct{}

// LeavesAlone is the webhook's match conditions, for a configuration without them.
func (Mutator) LeavesAlone(req workload.Request) bool {
	if req.Old == nil || !req.SameSpec() {
		return false
	}
	if req.Terminating() {
		return true
	}
	if applier := applierOf(req); applier.ByClientSideHelm() || applier.MayBePreview() {
		return false // all that they have removed may be the overrides, which are not stored
	}
	record, err := reapply.Read(req.Old)
	isAsWritten := err == nil && (record == nil || record.Mode == policy.Annotate)
	return maps.Equal(annotationsOf(req.Object), annotationsOf(req.Old)) &&
		(isAsWritten || reflect.DeepEqual(reapply.AppliedSpecs(req.Object), reapply.AppliedSpecs(req.Old)))
}

// Mutate returns the Workflow to store.
func (Mutator) Mutate(ctx context.Context, req engine.Mutation) (map[string]any, []finding.Finding, error) {
	schema, err := req.Cluster.WorkflowSchema(ctx)
	if err != nil {
		return nil, nil, err
	}
	m := newMutation(req, schema)
	manifest := m.findManifest()
	if err := m.run(ctx, manifest); err != nil {
		return nil, nil, err
	}
	if manifest == nil || manifest.Otherwise == nil || !m.isDenied() {
		return m.out, m.findings, nil
	}

	// A `kubectl diff` can be read in two ways, and is refused only if both would be.
	second := newMutation(req, schema)
	if err := second.run(ctx, manifest.Otherwise); err == nil && !second.isDenied() {
		second.doubtPreview(m.findings)
		m = second
	}
	return m.out, m.findings, nil
}

// add takes findings about the spec as it stands.
func (m *mutation) add(found ...finding.Finding) {
	m.findings = append(m.findings, Attribute(found, func() resolve.Origins { return m.origins })...)
}

func (m *mutation) isDenied() bool { return slices.ContainsFunc(m.findings, m.Denies) }

// run takes nil for an update that carries no manifest.
func (m *mutation) run(ctx context.Context, manifest *reapply.Manifest) error {
	switch {
	case m.settled():
	case manifest == nil && m.storedMode() == policy.Inline && m.applier.ByClientSideHelm():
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
		m.showChangeToArgoCD()
		m.keepStampsForTerraform()
	}
	return nil
}

func applierOf(req workload.Request) reapply.Request {
	return reapply.Request{Workflow: req.Object, Old: req.Old, Manager: req.FieldManager, DryRun: req.DryRun}
}

// mutation is a Workflow on its way to being stored.
type mutation struct {
	engine.Mutation
	applier  reapply.Request
	schema   *crd.Schema
	out      map[string]any
	findings []finding.Finding
	// origins has the override that set each field, once out is resolved.
	origins resolve.Origins

	settings, oldSettings settings
	// record is the stored object's, and recordErr says why that cannot be read.
	record    *reapply.Record
	recordErr error
	// incomingRecord is the record that the request carries, if it is well-formed.
	incomingRecord *reapply.Record
	// foreign are other managers' fields, while they are lifted out of an inline Workflow.
	foreign reapply.Foreign
}

func newMutation(r engine.Mutation, schema *crd.Schema) *mutation {
	m := &mutation{Mutation: r, applier: applierOf(r.Request), schema: schema, out: workingCopy(r.Request)}
	m.settings, m.findings = readSettings(annotationsOf(r.Object), annotationsOf(r.Old))
	m.oldSettings, _ = readSettings(annotationsOf(r.Old), nil)
	m.record, m.recordErr = reapply.Read(r.Old)
	m.incomingRecord, _ = reapply.Read(r.Object)
	return m
}

// workingCopy shares the spec's fields on a create, which adds and removes them but edits none.
func workingCopy(req workload.Request) map[string]any {
	spec, isObject := req.Object["spec"].(map[string]any)
	if req.Old != nil || !isObject {
		return runtime.DeepCopyJSON(req.Object)
	}
	out := maps.Clone(req.Object)
	out["metadata"], out["spec"] = runtime.DeepCopyJSONValue(out["metadata"]), maps.Clone(spec)
	return out
}

func (m *mutation) findManifest() *reapply.Manifest {
	if m.Old == nil {
		return reapply.Created(m.Object, m.schema)
	}
	if manifest := m.applier.Manifest(m.schema); manifest != nil {
		return manifest
	}
	byHelm := m.applier.ByClientSideHelm()
	// Where the spec is stored as written, an edit of its overrides calls for new stamps too.
	if m.storedMode() == policy.Annotate && !m.SameSpec() && (byHelm || HasOverrides(m.Object) || HasOverrides(m.Old)) {
		return reapply.Edited(m.Object)
	}
	// So it is too where resolving changed nothing, and Helm has sent all overrides, as it does when one changes.
	if byHelm && HasOverrides(m.Object) && m.record != nil && len(m.record.Changed) == 0 {
		return reapply.Edited(m.Object)
	}
	return nil
}

// settled reports an object that brings its own resolution: Gantry's output on
// a second pass, or a restored backup. Validate judges it all the same.
func (m *mutation) settled() bool {
	switch {
	case m.incomingRecord == nil:
		return false
	case m.Old == nil:
		return !HasOverrides(m.Object)
	}
	isNew := annotationsOf(m.Object)[reapply.AnnotationRecord] != annotationsOf(m.Old)[reapply.AnnotationRecord]
	return isNew && m.incomingRecord.Describes(m.Object) && (m.incomingRecord.Mode == policy.Annotate || !HasOverrides(m.Object))
}

// resolve does for a manifest what a create of it would do, given the stored mode and facts.
func (m *mutation) resolve(ctx context.Context, manifest *reapply.Manifest) error {
	mode, ok := m.chooseMode(manifest)
	if !ok {
		return nil
	}
	if m.Old != nil && m.record == nil && m.recordErr == nil && m.SameSpec() {
		m.restoreRecord() // an object from before Gantry stays as it is until its spec changes
		return nil
	}
	if mode == policy.Inline && m.record != nil && !manifest.Whole {
		m.foreign = reapply.FindForeign(m.Object, manifest, m.schema)
		reapply.Undo(m.out, m.record, manifest, m.schema)
		m.foreign.Lift(m.out, manifest, m.schema)
		defer func() { m.foreign.PutBack(m.out, m.schema) }()
	}
	patchedIn := m.takeOverrides(manifest, mode)
	defer m.restoreForeignOverrides(patchedIn)

	options := Options{Platform: m.forced(mode), Record: m.record, Fresh: true}
	if m.Old == nil { // on an update, what is resolved also depends on what each cluster has stored
		options.memo = m.Memo
	}
	r, err := Resolve(ctx, m.Cluster, m.out, options)
	switch {
	case err != nil:
		return err
	case r.Parsed == nil:
		m.unresolvable(mode, r.ParseFindings)
	case r.whyFactsAreGuessed() != "":
		m.withoutFacts(mode, manifest, r)
	case r.Result == nil:
		m.unresolvable(mode, r.ResolveFindings)
	default:
		m.store(mode, manifest, r)
	}
	return nil
}

// takeOverrides puts the manifest's own overrides in the spec, and returns any that someone else has patched in.
func (m *mutation) takeOverrides(manifest *reapply.Manifest, mode policy.Mode) (foreign any) {
	spec := fieldpath.At[map[string]any](m.out, "spec")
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
		fieldpath.At[map[string]any](m.out, "spec")["overrides"] = foreign
		m.leftUnresolved(overridesPath, "came from an edit and not from this manifest, and are left to the controller; move them into the manifest")
	}
}

// HasOverrides is also true where they are not a list.
func HasOverrides(workflow map[string]any) bool {
	overrides := fieldpath.At[any](workflow, "spec", "overrides")
	list, isList := overrides.([]any)
	return overrides != nil && (!isList || len(list) > 0)
}
