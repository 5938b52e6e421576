package reapply

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Applies and patches arrive with the same options, so an applier is known by its
// field manager and by the marks that it leaves. That only chooses how a Workflow
// is resolved, and decides no verdict of the validator.

const (
	// HelmRelease is the annotation by which Helm marks its objects.
	HelmRelease      = "meta.helm.sh/release-name"
	terraformManager = "Terraform"
	argoCDManager    = "argocd-controller"
	argoCDTrackingID = "argocd.argoproj.io/tracking-id"
	// clientSideManager is that of both `kubectl apply` and `kubectl diff`.
	clientSideManager = "kubectl-client-side-apply"
)

// Request is a create or an update of a Workflow.
type Request struct {
	// Old is nil for a create.
	Workflow, Old map[string]any
	Manager       string
	DryRun        bool
}

// NeedsSpecAsWritten reports an applier under which resolving in place goes wrong.
// Helm 3 sends only what differs between two manifests, and a release of Helm 4
// may go on that way. Terraform fails if a field that it sent is gone.
func (r Request) NeedsSpecAsWritten() bool {
	_, fromHelm := annotation(r.Workflow, HelmRelease)
	return fromHelm || r.ByTerraform()
}

// ByTerraform reports a write of Terraform's or OpenTofu's kubernetes_manifest.
func (r Request) ByTerraform() bool { return r.Manager == terraformManager }

// ByArgoCD reports a write by Argo CD's field manager, or of an object that it tracks.
func (r Request) ByArgoCD() bool {
	_, isTracked := annotation(r.Workflow, argoCDTrackingID)
	return isTracked || r.Manager == argoCDManager
}

// IsServerSideDiff reports the dry-run by which Argo CD compares a manifest with the stored object.
func (r Request) IsServerSideDiff() bool {
	return r.DryRun && r.Old != nil && r.Manager == argoCDManager && r.isServerSide()
}

// ByClientSideHelm reports a write by Helm that is no server-side apply. Helm's
// field manager is the name of the program, which may only embed it.
func (r Request) ByClientSideHelm() bool {
	_, fromHelm := annotation(r.Workflow, HelmRelease)
	if !fromHelm || strings.HasPrefix(r.Manager, "kubectl") || r.isServerSide() {
		return false
	}
	marks := fieldpath.At[any](entry(r.Workflow, r.Manager, "Update"), "fieldsV1", "f:metadata", "f:annotations", "f:"+HelmRelease)
	return marks != nil || strings.Contains(strings.ToLower(r.Manager), "helm")
}

// RisksNulls reports overrides with nulls under client-side Helm. Its upgrades are
// merge patches, from whose lists the API server strips every null.
func (r Request) RisksNulls() bool {
	hasNulls := func(workflow map[string]any) bool {
		return !reflect.DeepEqual(overridesOf(workflow), withoutNulls(overridesOf(workflow)))
	}
	if !r.ByClientSideHelm() || overridesOf(r.Workflow) == nil {
		return false
	}
	if r.Old == nil {
		return hasNulls(r.Workflow)
	}
	return hasNulls(r.Old) && !hasNulls(r.Workflow) && !replaced(r.Workflow, r.Old)
}

// MayBePreview reports what could be a client-side `kubectl diff`.
func (r Request) MayBePreview() bool { return r.DryRun && r.Manager == clientSideManager }

// Changes reports whether the write changes any of some fields of the metadata.
func (r Request) Changes(metadata ...string) bool {
	return slices.ContainsFunc(metadata, func(name string) bool {
		return !reflect.DeepEqual(fieldpath.At[any](r.Workflow, "metadata", name), fieldpath.At[any](r.Old, "metadata", name))
	})
}
