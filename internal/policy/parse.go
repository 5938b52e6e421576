package policy

// A policy that is half understood would enforce something that nobody wrote,
// so the file is read strictly and every fault is an error with its line.

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// APIVersion is the one format of the policy file so far.
const APIVersion = "gantry.admission/v1alpha1"

var (
	actionNames = []string{string(finding.Deny), string(finding.Warn), string(finding.Audit), string(finding.Off)}
	modeNames   = []string{string(reapply.Inline), string(reapply.Annotate)}
	kindName    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*(\.[a-z0-9][-a-z0-9.]*)?$`)
)

// Load reads a policy file. The empty name gives the default policy.
func Load(name string) (*Policy, error) {
	if name == "" {
		return Default(), nil
	}
	documents, err := manifest.ReadFile(name, nil)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		return nil, &manifest.Error{File: name, Message: fmt.Sprintf("has %d documents; a policy is one, which starts with apiVersion: %s", len(documents), APIVersion)}
	}
	return parse(documents[0])
}

func parse(document manifest.Document) (*Policy, error) {
	r := &reader{document: document}
	root := value{r: r, content: document.Value}.object("apiVersion", "kind", "metadata", "rules", "images", "resolve", "gitops", "preflight", "scopes", "exempt")
	root.get("apiVersion").required().oneOf([]string{APIVersion}, "")
	root.get("kind").required().oneOf([]string{"Policy"}, "")

	p := Default()
	p.rules = readActions(root.get("rules"))
	for _, entry := range root.get("images").object("registries").get("registries").list() {
		registry, err := image.NormalizeRegistry(entry.text())
		entry.check(err)
		p.Registries = append(p.Registries, registry)
	}
	resolve := root.get("resolve").object("default", "gitops")
	p.defaultMode = reapply.Mode(resolve.get("default").oneOf(modeNames, string(p.defaultMode)))
	p.gitOpsMode = reapply.Mode(resolve.get("gitops").oneOf(modeNames, string(p.gitOpsMode)))
	if users := root.get("gitops").object("users").get("users"); users.content != nil {
		p.gitOpsUsers = readNames(users)
	}
	for _, entry := range root.get("preflight").object("kinds").get("kinds").list() {
		p.ExtraKinds = append(p.ExtraKinds, readKind(entry))
	}
	for _, entry := range root.get("scopes").list() {
		p.scopes = append(p.scopes, readScope(entry))
	}
	exempt := root.get("exempt").object("users", "groups")
	p.exemptUsers, p.exemptGroups = readNames(exempt.get("users")), readNames(exempt.get("groups"))
	if r.errs != nil {
		return nil, errors.Join(r.errs...)
	}
	p.Warnings = idleRegistryRules(p, document)
	return p, nil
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
	check(p.rules, "rules.image.registry")
	for i, s := range p.scopes {
		check(s.rules, fmt.Sprintf("scopes[%d].rules.image.registry", i))
	}
	return warnings
}

// ruleKeys returns what a rules map may have as keys.
func ruleKeys() []string {
	keys := []string{"*"}
	for rule := range defaults {
		if group, _, _ := strings.Cut(string(rule), "."); rule != finding.RequestLimit {
			keys = append(keys, string(rule), group+".*")
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func readActions(rules value) actions {
	read, known := actions{}, ruleKeys()
	for _, key := range rules.keys() {
		switch entry := rules.get(key); {
		case key == string(finding.RequestLimit):
			entry.fail("cannot be changed by a policy; remove it")
		case !slices.Contains(known, key):
			entry.fail("is not a rule; %s", finding.Hint(key, known, "`gantry rules` lists them"))
		case entry.content == false: // how YAML 1.1 reads a bare off
			read[key] = finding.Off
		default:
			read[key] = finding.Action(entry.required().oneOf(actionNames, ""))
		}
	}
	return read
}

func readNames(list value) []string {
	var names []string
	for _, entry := range list.list() {
		name := entry.required().text()
		if strings.Contains(strings.TrimSuffix(name, "*"), "*") {
			entry.fail("can have * only at its end")
		}
		names = append(names, name)
	}
	return names
}

func readKind(entry value) schema.GroupKind {
	kind := schema.ParseGroupKind(entry.text())
	switch {
	case !kindName.MatchString(kind.String()):
		entry.fail(`must be Kind or Kind.group, such as "Secret" or "JobSet.jobset.x-k8s.io"`)
	case kind == schema.GroupKind{Group: nvcre.Group, Kind: "Workflow"}:
		entry.fail("cannot be a dependency, since its dry-run would call Gantry again; remove it")
	}
	return kind
}

func readScope(entry value) scope {
	entry = entry.object("namespaceSelector", "rules")
	written := entry.get("namespaceSelector").required().object("matchLabels", "matchExpressions")
	selector := metav1.LabelSelector{MatchLabels: map[string]string{}}
	for _, key := range written.get("matchLabels").keys() {
		selector.MatchLabels[key] = written.get("matchLabels").get(key).text()
	}
	for _, item := range written.get("matchExpressions").list() {
		item = item.object("key", "operator", "values")
		requirement := metav1.LabelSelectorRequirement{Key: item.get("key").text(), Operator: metav1.LabelSelectorOperator(item.get("operator").text())}
		for _, v := range item.get("values").list() {
			requirement.Values = append(requirement.Values, v.text())
		}
		selector.MatchExpressions = append(selector.MatchExpressions, requirement)
	}
	namespaces, err := metav1.LabelSelectorAsSelector(&selector)
	written.check(err)
	return scope{namespaces: namespaces, rules: readActions(entry.get("rules"))}
}
