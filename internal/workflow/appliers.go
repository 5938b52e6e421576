package workflow

import (
	"maps"
	"reflect"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// Helm and Terraform get annotate, unless a Workflow asks for inline or was stored
// that way already. Then they are told what goes wrong, and the way out.

const helmWayOut = "upgrade with --force (in Helm 4, --force-replace), or delete the Workflow and upgrade again"

func (m *mutation) isByArgoCD() bool { return m.applier.ByArgoCD() || policy.IsArgoCD(m.User) }

// showChangeToArgoCD is for an inline Workflow. Argo CD's server-side diff ignores each field that its manifest does not set, and
// so what an override adds. It does own spec.overrides, so a dry-run that would change the spec comes back with an empty list there.
func (m *mutation) showChangeToArgoCD() {
	isResolved := HasOverrides(m.Object) && !HasOverrides(m.out)
	if isResolved && m.applier.IsServerSideDiff() && !reflect.DeepEqual(m.out["spec"], m.Old["spec"]) {
		fieldpath.At[map[string]any](m.out, "spec")["overrides"] = []any{}
	}
}

// keepStampsForTerraform leaves the annotations as they are stored. Terraform plans
// that for an update which does not change the manifest's own, and fails on any other result.
func (m *mutation) keepStampsForTerraform() {
	stored := annotationsOf(m.Old)
	if m.Old != nil && m.applier.ByTerraform() && m.storedMode() == policy.Annotate && maps.Equal(annotationsOf(m.Object), stored) {
		setAnnotations(m.out, stored)
	}
}

// reportLostNulls denies a GitOps tool, which shows no warning, unless the stored Workflow has lost the same.
func (m *mutation) reportLostNulls(manifest *reapply.Manifest) {
	const problem = "have nulls that client-side apply removed, so the controller will not delete those fields"
	switch {
	case !manifest.LostNulls:
	case !m.isByArgoCD() && !m.Policy.IsGitOps(m.User):
		m.leftUnresolved(overridesPath, problem+"; use kubectl apply --server-side")
	default:
		f := finding.New(finding.WorkflowOverride, overridesPath, problem+"; sync with the option ServerSideApply=true, or remove the fields with jobTemplatePatch")
		m.add(f.UnknownIf(!manifest.LosesNewNulls(m.Old, m.schema)))
	}
}

// warnOfApplier is for a Workflow that has just been resolved in place.
func (m *mutation) warnOfApplier(w *resolve.Workflow) {
	const fix = "create the Workflow anew without " + AnnotationResolve + " and " + AnnotationPlatform
	switch {
	case !w.HasOverrides():
	case m.applier.ByTerraform():
		m.warnFrozen("are resolved in place, and Terraform fails on a field that is gone; " + fix)
	case m.Old == nil && m.applier.ByClientSideHelm():
		m.warnFrozen("are resolved in place, so Helm can only change this Workflow with --force; " + fix)
	}
}

// keepHelmPatch judges a patch between two manifests. Neither can be recovered
// from it, and one that removes the overrides changes nothing that is stored.
func (m *mutation) keepHelmPatch() {
	m.restoreRecord()
	const problem = "were resolved in place, and Helm sends only what differs between two manifests"
	rewritten := m.record == nil || len(m.record.Changed) > 0
	_, matched := annotationsOf(m.Old)[resolve.AnnotationApplied]
	changesMetadata := m.applier.Changes("labels", "annotations", "finalizers")

	switch {
	case !matched && !HasOverrides(m.Object) && !m.changesNodeChoice():
	case m.SameSpec() && !changesMetadata && m.applier.Changes("managedFields"):
		// Helm 4 is moving the release to server-side apply.
	case rewritten && (matched || HasOverrides(m.Object)) && (!m.SameSpec() || !changesMetadata):
		m.add(finding.New(finding.WorkflowFrozen, overridesPath, "%s, which cannot be resolved again; %s", problem, helmWayOut))
	case rewritten && matched:
		m.warnFrozen(problem + ", so removing them has no effect; if you did, " + helmWayOut)
	case !m.SameSpec():
		m.warnFrozen(problem + ", so any that the manifest has were not applied to this change; if it has some, " + helmWayOut)
	}
}

func (m *mutation) changesNodeChoice() bool {
	choice := func(workflow map[string]any) []any {
		orchestration := fieldpath.At[map[string]any](workflow, "spec", "orchestration")
		return []any{orchestration["target"], orchestration["topology"]}
	}
	return !reflect.DeepEqual(choice(m.Object), choice(m.Old))
}

// doubtPreview turns the denials of the likelier reading of a `kubectl diff` into warnings.
func (m *mutation) doubtPreview(ofLikelier []finding.Finding) {
	for _, f := range ofLikelier {
		if m.Denies(f) {
			m.findings = append(m.findings, f.WithNote("unless the manifest now sets the stored value itself, which kubectl diff does not say").AsUnknown())
		}
	}
}

func (m *mutation) warnFrozen(message string) {
	m.add(finding.New(finding.WorkflowFrozen, overridesPath, "%s", message).AsUnknown())
}
