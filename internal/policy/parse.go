package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy/custom"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	actionNames      = []string{string(finding.Deny), string(finding.Warn), string(finding.Audit), string(finding.Off)}
	modeNames        = []string{string(Inline), string(Annotate)}
	namespacePattern = regexp.MustCompile(`^(\*|[a-z0-9][-a-z0-9]*\*?)$`)
	kindName         = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*(\.[a-z0-9][-a-z0-9.]*)?$`)
)

// Terms are what a policy can speak of.
type Terms struct {
	Rules rule.Set
	Kinds []Kind
}

// Kind is a judged kind.
type Kind struct {
	Name, Group string
	Namespaced  bool
	// HasOwnSpec says that a custom rule which reads the spec is for it only if the rule names it.
	HasOwnSpec bool
	// Lacks are the variables that a custom rule does not have for it.
	Lacks []string
}

// QualifiedName is the form Job.batch, which a policy may use too.
func (k Kind) QualifiedName() string { return schema.GroupKind{Group: k.Group, Kind: k.Name}.String() }

// RootReader returns the trusted root that a policy names.
type RootReader func(name string) ([]byte, error)

// Parse reads the document of a policy file. A policy that is half understood would enforce
// something that nobody wrote, so it reads strictly and every fault is an error with its line.
func Parse(document manifest.Document, terms Terms, readRoot RootReader) (*Policy, error) {
	var written file
	faults, err := document.DecodeStrictly(&written)
	if err != nil {
		return nil, document.Errorf("", "%v", err)
	}
	r := &reader{policy: Default(terms.Rules), kinds: terms.Kinds, readRoot: readRoot, faults: faults}
	r.read(written)

	var errs []error
	for _, fault := range r.faults {
		errs = append(errs, document.Errorf(fault.Path, "%s: %s", cmp.Or(fault.Path, "the policy"), fault.Message))
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	for _, idle := range r.warnings {
		r.policy.Warnings = append(r.policy.Warnings, document.Errorf(idle.Path, "%s: %s", idle.Path, idle.Message).Error())
	}
	return r.policy, nil
}

// reader checks the values of a file, and puts them in a policy.
type reader struct {
	policy           *Policy
	kinds            []Kind
	readRoot         RootReader
	faults, warnings []manifest.Fault
}

// warn is for a part that does nothing, or more than it seems to.
func (r *reader) warn(path *field.Path, message string) {
	r.warnings = append(r.warnings, manifest.Fault{Path: path.String(), Message: message})
}

// fail keeps only the first fault of a field.
func (r *reader) fail(path *field.Path, format string, args ...any) {
	known := slices.ContainsFunc(r.faults, func(f manifest.Fault) bool { return f.Path == path.String() })
	if !known {
		r.faults = append(r.faults, manifest.Fault{Path: path.String(), Message: fmt.Sprintf(format, args...)})
	}
}

func (r *reader) read(written file) {
	p := r.policy
	r.oneOf(field.NewPath("apiVersion"), written.APIVersion, APIVersion)
	r.oneOf(field.NewPath("kind"), written.Kind, "Policy")
	for i, entry := range written.Custom {
		r.addCustomRule(field.NewPath("custom").Index(i), entry)
	}
	p.actions = r.actions(field.NewPath("rules"), written.Rules)
	if written.Enforce != nil {
		p.enforced = r.namespaces(field.NewPath("enforce"), written.Enforce)
	}
	r.readImages(written)
	if written.Resolve.Default != nil {
		p.defaultMode = Mode(r.oneOf(field.NewPath("resolve", "default"), written.Resolve.Default, modeNames...))
	}
	if written.Resolve.GitOps != nil {
		p.gitOpsMode = Mode(r.oneOf(field.NewPath("resolve", "gitops"), written.Resolve.GitOps, modeNames...))
	}
	if written.GitOps.Users != nil {
		p.gitOpsUsers = r.names(field.NewPath("gitops", "users"), written.GitOps.Users)
	}
	for i, entry := range written.Preflight.Kinds {
		p.ExtraKinds = append(p.ExtraKinds, r.kind(field.NewPath("preflight", "kinds").Index(i), entry))
	}
	if written.Capacity != nil {
		p.Capacity = r.capacity(field.NewPath("capacity", "pools"), written.Capacity.Pools)
	}
	for i, entry := range written.Scopes {
		p.scopes = append(p.scopes, r.scope(field.NewPath("scopes").Index(i), entry))
	}
	p.exemptUsers = r.names(field.NewPath("exempt", "users"), written.Exempt.Users)
	p.exemptGroups = r.names(field.NewPath("exempt", "groups"), written.Exempt.Groups)
	if written.Controller.Users != nil {
		p.controllerUsers = r.names(field.NewPath("controller", "users"), written.Controller.Users)
	}
	for i, entry := range written.Exceptions {
		p.Exceptions = append(p.Exceptions, r.exception(field.NewPath("exceptions").Index(i), entry))
	}
	r.warnOfIdleImageRules()
}

func (r *reader) require(path *field.Path, isSet bool, hint string) {
	if !isSet {
		r.fail(path, "is required; %s", hint)
	}
}

func (r *reader) oneOf(path *field.Path, value *string, allowed ...string) string {
	if value == nil {
		r.fail(path, "is required")
		return ""
	}
	if !slices.Contains(allowed, *value) {
		r.fail(path, "%s is not allowed; %s", finding.Quote(*value), finding.Hint(*value, allowed, "use "+strings.Join(allowed, ", ")))
	}
	return *value
}

// ruleKeys returns what a rules map may have as keys.
func ruleKeys(rules rule.Set) []string {
	keys := sets.New("*", custom.Group+".*")
	for _, r := range rules {
		if !r.Limit {
			group, _, _ := strings.Cut(string(r.ID), ".")
			keys.Insert(string(r.ID), group+".*")
		}
	}
	return sets.List(keys)
}

// isRuleKey reports any other key.
func (r *reader) isRuleKey(path *field.Path, key string) bool {
	switch known := ruleKeys(r.policy.rules); {
	case r.policy.Rule(finding.Rule(key)).Limit:
		r.fail(path, "cannot be changed by a policy; remove it")
	case !slices.Contains(known, key):
		r.fail(path, "is not a rule; %s", finding.Hint(key, known, "`gantry rules` lists them"))
	default:
		return true
	}
	return false
}

func (r *reader) actions(path *field.Path, written fileActions) actions {
	read := actions{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		if r.isRuleKey(path.Child(key), key) {
			read[key] = r.action(path.Child(key), written[key])
		}
	}
	return read
}

func (r *reader) action(path *field.Path, written *fileAction) finding.Action {
	return finding.Action(r.oneOf(path, (*string)(written), actionNames...))
}

func (r *reader) names(path *field.Path, written []*string) (names []string) {
	for i, name := range written {
		if name == nil {
			r.fail(path.Index(i), "is required")
			continue
		}
		names = append(names, r.name(path.Index(i), *name))
	}
	return names
}

// namespaces refuses a pattern that no namespace could match, since that would switch enforcement off without a word.
func (r *reader) namespaces(path *field.Path, written []*string) []string {
	for i, pattern := range written {
		if pattern != nil && !namespacePattern.MatchString(*pattern) {
			r.fail(path.Index(i), `%s is not a namespace; write a name such as "vision", or a start such as "team-*"`, finding.Quote(*pattern))
		}
	}
	return r.names(path, written)
}

func (r *reader) name(path *field.Path, pattern string) string {
	if strings.Contains(strings.TrimSuffix(pattern, "*"), "*") {
		r.fail(path, "can have * only at its end")
	}
	return pattern
}

func (r *reader) judgedKind(path *field.Path, name string) Kind {
	var names []string
	for _, kind := range r.kinds {
		if kind.Name == name || kind.QualifiedName() == name {
			return kind
		}
		names = append(names, kind.Name)
	}
	r.oneOf(path, &name, names...)
	return Kind{Name: name, Namespaced: true}
}

func (r *reader) kind(path *field.Path, entry string) schema.GroupKind {
	kind := schema.ParseGroupKind(entry)
	switch {
	case !kindName.MatchString(kind.String()):
		r.fail(path, `must be Kind or Kind.group, such as "Secret" or "JobSet.jobset.x-k8s.io"`)
	case kind == nvcre.WorkflowKind.GroupKind():
		r.fail(path, "cannot be a dependency, since its dry-run would call Gantry again; remove it")
	}
	return kind
}

func (r *reader) scope(path *field.Path, entry fileScope) scope {
	read := scope{
		selector:   labels.Everything(),
		names:      r.names(path.Child("namespaces"), entry.Namespaces),
		actions:    r.actions(path.Child("rules"), entry.Rules),
		registries: r.prefixes(path.Child("images", "registries"), entry.Images.Registries),
	}
	r.require(path.Child("namespaceSelector"), entry.NamespaceSelector != nil || entry.Namespaces != nil, "or list names under namespaces")
	if entry.Namespaces != nil && len(entry.Namespaces) == 0 {
		r.fail(path.Child("namespaces"), "is empty; list some, or remove it")
	}
	if entry.Images.Registries != nil && len(entry.Images.Registries) == 0 {
		r.fail(path.Child("images", "registries"), "is empty; list some, or set image.registry: off to allow all")
	}
	if entry.NamespaceSelector != nil {
		var err error
		read.selector, err = metav1.LabelSelectorAsSelector(entry.NamespaceSelector)
		if err != nil {
			r.fail(path.Child("namespaceSelector"), "%v", err)
		}
	}
	return read
}
