package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	// A policy that is half understood would enforce something that nobody wrote,
	// so the file is read strictly and every fault is an error with its line.

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	actionNames = []string{string(finding.Deny), string(finding.Warn), string(finding.Audit), string(finding.Off)}
	modeNames   = []string{string(Inline), string(Annotate)}
	kindName    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*(\.[a-z0-9][-a-z0-9.]*)?$`)
)

// Parse reads the document of a policy file, which is about the given rules.
func Parse(document manifest.Document, rules rule.Set) (*Policy, error) {
	var written file
	faults, err := document.DecodeStrictly(&written)
	if err != nil {
		return nil, document.Errorf("", "%v", err)
	}
	r := &reader{policy: Default(rules), faults: faults}
	r.read(written)

	var errs []error
	for _, fault := range r.faults {
		errs = append(errs, document.Errorf(fault.Path, "%s: %s", cmp.Or(fault.Path, "the policy"), fault.Message))
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	r.policy.Warnings = idleRegistryRules(r.policy, document)
	return r.policy, nil
}

// reader checks the values of a file, and puts them in a policy.
type reader struct {
	policy *Policy
	faults []manifest.Fault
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
	p.actions = r.actions(field.NewPath("rules"), written.Rules)
	for i, entry := range written.Images.Registries {
		p.Registries = append(p.Registries, r.registry(field.NewPath("images", "registries").Index(i), entry))
	}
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
	for i, entry := range written.Scopes {
		p.scopes = append(p.scopes, r.scope(field.NewPath("scopes").Index(i), entry))
	}
	p.exemptUsers = r.names(field.NewPath("exempt", "users"), written.Exempt.Users)
	p.exemptGroups = r.names(field.NewPath("exempt", "groups"), written.Exempt.Groups)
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
	keys := sets.New("*")
	for _, r := range rules {
		if !r.Limit {
			group, _, _ := strings.Cut(string(r.ID), ".")
			keys.Insert(string(r.ID), group+".*")
		}
	}
	return sets.List(keys)
}

func (r *reader) actions(path *field.Path, written fileActions) actions {
	read, known := actions{}, ruleKeys(r.policy.rules)
	for _, key := range slices.Sorted(maps.Keys(written)) {
		switch {
		case r.policy.Rule(finding.Rule(key)).Limit:
			r.fail(path.Child(key), "cannot be changed by a policy; remove it")
		case !slices.Contains(known, key):
			r.fail(path.Child(key), "is not a rule; %s", finding.Hint(key, known, "`gantry rules` lists them"))
		default:
			read[key] = finding.Action(r.oneOf(path.Child(key), (*string)(written[key]), actionNames...))
		}
	}
	return read
}

func (r *reader) registry(path *field.Path, entry string) string {
	registry, err := image.NormalizeRegistry(entry)
	if err != nil {
		r.fail(path, "%v", err)
	}
	return registry
}

func (r *reader) names(path *field.Path, written []*string) (names []string) {
	for i, name := range written {
		switch {
		case name == nil:
			r.fail(path.Index(i), "is required")
		case strings.Contains(strings.TrimSuffix(*name, "*"), "*"):
			r.fail(path.Index(i), "can have * only at its end")
		default:
			names = append(names, *name)
		}
	}
	return names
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
	if entry.NamespaceSelector == nil {
		r.fail(path.Child("namespaceSelector"), "is required")
	}
	namespaces, err := metav1.LabelSelectorAsSelector(entry.NamespaceSelector)
	if err != nil {
		r.fail(path.Child("namespaceSelector"), "%v", err)
	}
	return scope{namespaces: namespaces, actions: r.actions(path.Child("rules"), entry.Rules)}
}

// idleRegistryRules reports each place that switches on image.registry with no
// list to judge by. Released files may do so, which keeps it from being an error.
func idleRegistryRules(p *Policy, document manifest.Document) (warnings []string) {
	if len(p.Registries) > 0 {
		return nil
	}
	check := func(rules actions, path string) {
		action, isSet := rules[string(finding.ImageRegistry)]
		if isSet && action != finding.Off {
			warning := document.Errorf(path, "%s: allows every image, because images.registries is empty; list the registries there", path)
			warnings = append(warnings, warning.Error())
		}
	}
	check(p.actions, "rules.image.registry")
	for i, s := range p.scopes {
		check(s.actions, fmt.Sprintf("scopes[%d].rules.image.registry", i))
	}
	return warnings
}
