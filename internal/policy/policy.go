// Package policy decides what a finding does to a request, and who gets which
// resolve mode. It reads and reloads the policy file.
package policy

import (
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Policy is never changed once it is in use.
type Policy struct {
	// Registries are the allowed image prefixes, normalised. None allows all.
	Registries []string
	// ExtraKinds are dependency kinds beyond those that the controller ships with.
	ExtraKinds []schema.GroupKind
	// Observe denies nothing, and resolves no new Workflow in place. It comes
	// from the server's flag, since it goes further than a file may.
	Observe bool

	// Warnings say which parts of the file do nothing.
	Warnings []string

	rules                     actions
	scopes                    []scope
	defaultMode, gitOpsMode   reapply.Mode
	gitOpsUsers               []string
	exemptUsers, exemptGroups []string
}

// actions maps rule IDs and wildcards to actions.
type actions map[string]finding.Action

type scope struct {
	namespaces labels.Selector
	rules      actions
}

// Default returns the policy that holds without a file.
func Default() *Policy {
	return &Policy{
		defaultMode: reapply.Inline,
		gitOpsMode:  reapply.Annotate,
		gitOpsUsers: []string{
			"system:serviceaccount:flux-system:*",
			"system:serviceaccount:argocd:argocd-application-controller",
			"system:serviceaccount:kube-system:argocd-manager", // on a cluster added with `argocd cluster add`
			"system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller",
		},
	}
}

var defaults = func() map[finding.Rule]finding.Action {
	byRule := map[finding.Rule]finding.Action{}
	for _, info := range finding.Rules() {
		byRule[info.Rule] = info.Default
	}
	return byRule
}()

// HasScopes reports whether actions depend on the labels of the namespace.
func (p *Policy) HasScopes() bool { return len(p.scopes) > 0 }

// Configured returns a rule's action in a namespace, whoever asks. The labels
// are nil for an object that has no namespace.
func (p *Policy) Configured(rule finding.Rule, namespace labels.Set) finding.Action {
	return p.setting(rule, namespace).action
}

// setting is a rule's action, and whether the policy file chose it.
type setting struct {
	action finding.Action
	chosen bool
}

func (p *Policy) setting(rule finding.Rule, namespace labels.Set) setting {
	current := setting{action: defaults[rule]}
	switch {
	case rule == finding.RequestLimit:
		return current
	case rule == finding.ImageRegistry && len(p.Registries) > 0:
		current.action = finding.Deny
	}
	current = p.rules.apply(rule, current)
	for _, s := range p.scopes {
		if namespace != nil && s.namespaces.Matches(namespace) {
			current = s.rules.apply(rule, current)
		}
	}
	return current
}

// apply prefers the rule's own entry, then its group's wildcard, then "*". A
// wildcard does not switch a rule on.
func (a actions) apply(rule finding.Rule, current setting) setting {
	if action, ok := a[string(rule)]; ok {
		return setting{action: action, chosen: true}
	}
	group, _, _ := strings.Cut(string(rule), ".")
	for _, wildcard := range []string{group + ".*", "*"} {
		if action, ok := a[wildcard]; ok && current.action != finding.Off {
			return setting{action: action, chosen: true}
		}
	}
	return current
}

// Action returns what a finding does to a user's request: deny, warn, audit or off.
func (p *Policy) Action(f finding.Finding, namespace labels.Set, user authenticationv1.UserInfo) finding.Action {
	s := p.setting(f.Rule, namespace)
	switch {
	case s.action != finding.Deny && s.action != finding.DenyOrdered:
		return s.action
	case f.Advisory, p.Observe:
		return finding.Warn
	case f.Rule == finding.RequestLimit:
		return finding.Deny
	case p.isExempt(user):
		return finding.Warn
	case s.action == finding.DenyOrdered && p.isGitOps(user):
		return finding.Warn
	case user.Username == nvcre.ControllerUser && !s.chosen && !isGuard(f.Rule):
		return finding.Warn // one refused Workflow would end a whole Certification
	}
	return finding.Deny
}

// isGuard reports a rule that protects the cluster, and not only the run.
func isGuard(rule finding.Rule) bool {
	return strings.HasPrefix(string(rule), "image.") || rule == finding.PreflightScope || rule == finding.CatalogRBAC || rule == finding.InstanceRBAC
}

// Mode returns the resolve mode of a new Workflow that does not ask for one.
// tracked says that Argo CD's annotation is on it.
func (p *Policy) Mode(user authenticationv1.UserInfo, tracked bool) reapply.Mode {
	if tracked || p.isGitOps(user) {
		return p.gitOpsMode
	}
	return p.defaultMode
}

func (p *Policy) isGitOps(user authenticationv1.UserInfo) bool {
	return matchesAny(p.gitOpsUsers, user.Username)
}

func (p *Policy) isExempt(user authenticationv1.UserInfo) bool {
	return matchesAny(p.exemptUsers, user.Username) ||
		slices.ContainsFunc(user.Groups, func(group string) bool { return matchesAny(p.exemptGroups, group) })
}

// matchesAny takes a pattern that ends in * as a prefix.
func matchesAny(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "*")
		return name == pattern || wild && strings.HasPrefix(name, prefix)
	})
}
