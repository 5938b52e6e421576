// Package policy decides what a finding does to a request, and who gets which
// resolve mode. It reads no file and makes no call.
package policy

import (
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Mode says where overrides are applied. It is fixed when a Workflow is created.
type Mode string

// The modes.
const (
	// Inline applies the overrides to the stored spec and removes them.
	Inline Mode = "inline"
	// Annotate stores the spec as written, for the controller to resolve.
	Annotate Mode = "annotate"
)

// Policy is never changed once it is in use.
type Policy struct {
	Exceptions []Exception
	// ExtraKinds are dependency kinds beyond those that the controller ships with.
	ExtraKinds []schema.GroupKind
	// Capacity is nil unless the policy declares the nodes that can come.
	Capacity *hardware.Declared

	// Warnings say which parts of the file do nothing.
	Warnings []string

	rules                     rule.Set
	byID                      map[finding.Rule]rule.Rule
	actions                   actions
	custom                    []*custom.Rule
	images                    image.Policy
	scopes                    []scope
	controllerUsers           []string
	defaultMode, gitOpsMode   Mode
	gitOpsUsers               []string
	exemptUsers, exemptGroups []string
	// enforced are patterns of the namespaces in which the server denies.
	enforced []string
}

// actions maps rule IDs and wildcards to actions.
type actions map[string]finding.Action

// scope holds in the namespaces that match both its selector and, if it has any, one of its names.
type scope struct {
	selector labels.Selector
	names    []string
	actions  actions
	// registries, if set, replace the policy's.
	registries []string
}

func (s scope) holdsIn(namespace labels.Set) bool {
	return namespace != nil && s.selector.Matches(namespace) && (s.names == nil || matchesAny(s.names, namespace[corev1.LabelMetadataName]))
}

var argoCDUsers = []string{
	"system:serviceaccount:argocd:argocd-application-controller",
	"system:serviceaccount:kube-system:argocd-manager", // on a cluster added with `argocd cluster add`
	"system:serviceaccount:openshift-gitops:openshift-gitops-argocd-application-controller",
}

// IsArgoCD reports one of Argo CD's usual accounts.
func IsArgoCD(user authenticationv1.UserInfo) bool {
	return slices.Contains(argoCDUsers, user.Username)
}

// Default returns the policy that holds without a file.
func Default(rules rule.Set) *Policy {
	byID := make(map[finding.Rule]rule.Rule, len(rules))
	for _, r := range rules {
		byID[r.ID] = r
	}
	return &Policy{
		rules:           rules,
		byID:            byID,
		defaultMode:     Inline,
		controllerUsers: []string{nvcre.ControllerUser},
		gitOpsMode:      Annotate,
		enforced:        []string{everyNamespace},
		gitOpsUsers:     append([]string{"system:serviceaccount:flux-system:*"}, argoCDUsers...),
	}
}

// Rules returns the rules that the policy is about, with its own last.
func (p *Policy) Rules() rule.Set { return p.rules }

// Rule returns what is true of a rule.
func (p *Policy) Rule(id finding.Rule) rule.Rule { return p.byID[id] }

// Custom returns the policy's own rules for a kind.
func (p *Policy) Custom(kind string) (rules []*custom.Rule) {
	for _, r := range p.custom {
		if slices.Contains(r.Kinds, kind) {
			rules = append(rules, r)
		}
	}
	return rules
}

// CustomRule returns one of the policy's own rules, or nil for a built-in one.
func (p *Policy) CustomRule(id finding.Rule) *custom.Rule {
	if i := slices.IndexFunc(p.custom, func(r *custom.Rule) bool { return r.ID == id }); i >= 0 {
		return p.custom[i]
	}
	return nil
}

// Images returns what is asked of the images of a namespace, whose labels are nil where there is none.
func (p *Policy) Images(namespace labels.Set) image.Policy {
	images := p.images
	for _, s := range p.scopes {
		if s.registries != nil && s.holdsIn(namespace) {
			images.Registries = s.registries
		}
	}
	return images
}

const everyNamespace = "*"

// Enforces reports whether the server denies in a namespace, and does not only observe.
// Objects that have no namespace are enforced on once every namespace is.
func (p *Policy) Enforces(namespace string) bool {
	return slices.Contains(p.enforced, everyNamespace) || matchesAny(p.enforced, namespace)
}

// Enforced returns the patterns of those namespaces.
func (p *Policy) Enforced() []string { return p.enforced }

// HasScopes reports whether actions depend on the labels of the namespace.
func (p *Policy) HasScopes() bool { return len(p.scopes) > 0 }

// Configured returns a rule's action in a namespace, whoever asks. The labels
// are nil for an object that has no namespace.
func (p *Policy) Configured(id finding.Rule, namespace labels.Set) finding.Action {
	return p.setting(id, namespace).action
}

// setting is a rule's action, and whether the policy file chose it.
type setting struct {
	action finding.Action
	chosen bool
}

func (p *Policy) setting(id finding.Rule, namespace labels.Set) setting {
	current := setting{action: p.Rule(id).Default}
	switch {
	case p.Rule(id).Limit:
		return current
	case id == finding.ImageRegistry && len(p.Images(namespace).Registries) > 0, id == finding.ImageSignature && len(p.images.Signatures) > 0:
		current.action = finding.Deny
	}
	current = p.actions.apply(id, current)
	for _, s := range p.scopes {
		if s.holdsIn(namespace) {
			current = s.actions.apply(id, current)
		}
	}
	return current
}

// apply takes the most specific entry. A wildcard does not switch a rule on.
func (a actions) apply(id finding.Rule, current setting) setting {
	for _, key := range keysOf(id) {
		if action, ok := a[key]; ok && (key == string(id) || current.action != finding.Off) {
			return setting{action: action, chosen: true}
		}
	}
	return current
}

// keysOf returns the keys that can name a rule: its own, its group's wildcard, and "*".
func keysOf(id finding.Rule) []string {
	group, _, _ := strings.Cut(string(id), ".")
	return []string{string(id), group + ".*", "*"}
}

// Mode returns the resolve mode of a new Workflow that does not ask for one.
func (p *Policy) Mode(user authenticationv1.UserInfo) Mode {
	if p.IsGitOps(user) {
		return p.gitOpsMode
	}
	return p.defaultMode
}

// IsController reports an account of the Workflow controller.
func (p *Policy) IsController(user authenticationv1.UserInfo) bool {
	return matchesAny(p.controllerUsers, user.Username)
}

// Controller returns the first account of the Workflow controller that is named in full, or "".
func (p *Policy) Controller() string {
	for _, name := range p.controllerUsers {
		if !strings.HasSuffix(name, "*") {
			return name
		}
	}
	return ""
}

// IsGitOps reports an account of Flux or Argo CD.
func (p *Policy) IsGitOps(user authenticationv1.UserInfo) bool {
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
