package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The webhook goes by who sends an object, so each is judged as its applier's.

// usualAccounts are for an applier that only .gantry.yaml names.
var usualAccounts = map[repo.Applier]string{
	repo.Flux:   "system:serviceaccount:flux-system:kustomize-controller",
	repo.ArgoCD: "system:serviceaccount:argocd:argocd-application-controller",
}

func (s *subject) applier() repo.Applier {
	if s.written.Sync == nil && usualAccounts[s.part.Applier] != "" {
		return s.part.Applier
	}
	return cmp.Or(s.written.Applier, s.part.Applier)
}

// userOf prefers the one that the command line names.
func (c *Checker) userOf(s *subject) authenticationv1.UserInfo {
	switch {
	case c.User.Username != "" || c.Plans:
		return c.User
	case s.written.Sync != nil:
		return authenticationv1.UserInfo{Username: s.written.Sync.Account}
	}
	return authenticationv1.UserInfo{Username: usualAccounts[s.applier()], Groups: c.User.Groups}
}

// afterSync denies what the webhook spares a GitOps account until its sync has settled. Here the whole sync is known.
func (c *Checker) afterSync(s *subject, ruling engine.Ruling) engine.Ruling {
	if ruling.Spared && c.User.Username == "" && s.part.Policy.IsGitOps(c.userOf(s)) {
		ruling.Action = finding.Deny
	}
	return ruling
}

// isRecreated reports an object that its applier deletes and makes anew where it cannot be updated.
func (s *subject) isRecreated() bool {
	annotation := func(key string) string { return fieldpath.At[string](s.object, "metadata", "annotations", key) }
	isHook := annotation("helm.sh/hook") != "" || annotation("argocd.argoproj.io/hook") != ""
	isForced := strings.EqualFold(annotation("kustomize.toolkit.fluxcd.io/force"), "enabled") || strings.Contains(annotation("argocd.argoproj.io/sync-options"), "Force=true")
	return isHook || isForced || s.written.Sync != nil && s.written.Sync.Recreates
}

// withAnnotation returns a copy. It leaves malformed metadata as it is, which is a finding.
func withAnnotation(object map[string]any, key, value string) map[string]any {
	metadata := maps.Clone(fieldpath.At[map[string]any](object, "metadata"))
	annotations, isMap := metadata["annotations"].(map[string]any)
	if metadata == nil || !isMap && metadata["annotations"] != nil {
		return object
	}
	metadata["annotations"] = maps.Clone(annotations)
	untyped.Child(metadata, "annotations")[key] = value
	object = maps.Clone(object)
	object["metadata"] = metadata
	return object
}

// asSent returns a Workflow with the marks by which its mode is chosen.
func (s *subject) asSent(workflow map[string]any) map[string]any {
	if s.applier() == repo.Helm {
		return withAnnotation(workflow, reapply.HelmRelease, "release-name")
	}
	return workflow
}

// withAppliersFix is for a value whose quotes Flux has dropped, so that more of them would not help.
func (s *subject) withAppliersFix(ruling engine.Ruling) engine.Ruling {
	if strings.HasPrefix(ruling.Problem, "must be a string") && slices.Contains(s.written.Unquoted, ruling.Path) {
		ruling.Fix = `Flux drops the quotes around a variable, so define one as quote: '"', and write ${quote}${NAME}${quote}`
		ruling.Text = ruling.Message()
	}
	return ruling
}
