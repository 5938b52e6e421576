package reapply

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/fieldpath"
)

// Applies and patches arrive with the same options, so an applier is known by its
// field manager and by the marks that it leaves. That only chooses how a Workflow
// is resolved, and decides no verdict of the validator.

const (
	helmRelease      = "meta.helm.sh/release-name"
	terraformManager = "Terraform"
	// clientSideManager is that of both `kubectl apply` and `kubectl diff`.
	clientSideManager = "kubectl-client-side-apply"
)

// Write is a create or an update of a Workflow.
type Write struct {
	// Old is nil for a create.
	Workflow, Old map[string]any
	Manager       string
	DryRun        bool
}

// NeedsSpecAsWritten reports an applier under which resolving in place goes wrong.
// Helm 3 sends only what differs between two manifests, and a release of Helm 4
// may go on that way. Terraform fails if a field that it sent is gone.
func (w Write) NeedsSpecAsWritten() bool {
	_, fromHelm := annotation(w.Workflow, helmRelease)
	return fromHelm || w.ByTerraform()
}

// ByTerraform reports a write of Terraform's or OpenTofu's kubernetes_manifest.
func (w Write) ByTerraform() bool { return w.Manager == terraformManager }

// ByClientSideHelm reports a write by Helm that is no server-side apply. Helm's
// field manager is the name of the program, which may only embed it.
func (w Write) ByClientSideHelm() bool {
	_, fromHelm := annotation(w.Workflow, helmRelease)
	if !fromHelm || strings.HasPrefix(w.Manager, "kubectl") || w.isServerSide() {
		return false
	}
	marks := fieldpath.At[any](entry(w.Workflow, w.Manager, "Update"), "fieldsV1", "f:metadata", "f:annotations", "f:"+helmRelease)
	return marks != nil || strings.Contains(strings.ToLower(w.Manager), "helm")
}

// RisksNulls reports overrides with nulls under client-side Helm. Its upgrades are
// merge patches, from whose lists the API server strips every null.
func (w Write) RisksNulls() bool {
	hasNulls := func(workflow object) bool {
		return !reflect.DeepEqual(overridesOf(workflow), withoutNulls(overridesOf(workflow)))
	}
	if !w.ByClientSideHelm() || overridesOf(w.Workflow) == nil {
		return false
	}
	if w.Old == nil {
		return hasNulls(w.Workflow)
	}
	return hasNulls(w.Old) && !hasNulls(w.Workflow) && !replaced(w.Workflow, w.Old)
}

// MayBePreview reports what could be a client-side `kubectl diff`.
func (w Write) MayBePreview() bool { return w.DryRun && w.Manager == clientSideManager }

// Changes reports whether the write changes any of some fields of the metadata.
func (w Write) Changes(metadata ...string) bool {
	return slices.ContainsFunc(metadata, func(name string) bool {
		return !reflect.DeepEqual(fieldpath.At[any](w.Workflow, "metadata", name), fieldpath.At[any](w.Old, "metadata", name))
	})
}
