package policy_test

import (
	"fmt"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/policy/policyfile"
	"github.com/gantry-admission/gantry/internal/rule"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const header = "apiVersion: gantry.admission/v1alpha1\nkind: Policy\n"

// testdata/v1alpha1.yaml is a stored file of the first format. It must never change.
func TestActions(t *testing.T) {
	p, err := load("testdata/v1alpha1.yaml")
	NoError(t, err)
	const flux = "system:serviceaccount:flux-system:kustomize-controller"
	for _, c := range []struct {
		rule             finding.Rule
		env, user, group string
		want             finding.Action
	}{
		{rule: finding.CatalogModes, want: finding.Deny},
		{rule: finding.ImageMutableTag, want: finding.Deny},
		{rule: finding.ImageRegistry, want: finding.Deny},
		{rule: finding.WorkflowNoEffect, want: finding.Off},
		{rule: finding.FitNUMA, want: finding.Audit},
		{rule: finding.FitGPUs, user: flux, want: finding.Deny},
		{rule: finding.CatalogInUse, want: finding.Deny},
		{rule: finding.CatalogInUse, user: flux, want: finding.Warn},
		{rule: finding.CatalogInUse, user: nvcre.ControllerUser, want: finding.Warn},
		{rule: finding.CatalogModes, env: "dev", want: finding.Warn},
		{rule: finding.ImageDigest, env: "dev", want: finding.Off},
		{rule: finding.RequestLimit, env: "dev", want: finding.Deny},
		{rule: finding.CatalogRBAC, env: "dev", want: finding.Deny},
		{rule: finding.CatalogModes, user: "break-glass", want: finding.Warn},
		{rule: finding.CatalogModes, group: "platform-admins", want: finding.Warn},
		{rule: finding.RequestLimit, user: "break-glass", want: finding.Deny},
	} {
		user := authenticationv1.UserInfo{Username: c.user, Groups: []string{c.group}}
		Equal(t, fmt.Sprint(c), c.want, p.Action(finding.Finding{Rule: c.rule}, labels.Set{"env": c.env}, user))
	}
	Equal(t, "registries", []string{"nvcr.io/nvidia", "docker.io/library", "localhost:5000"}, p.Registries)
	Equal(t, "the rest", "[Secret JobSet.jobset.x-k8s.io] annotate inline", fmt.Sprint(p.ExtraKinds, " ", p.Mode(authenticationv1.UserInfo{}, false), " ", p.Mode(authenticationv1.UserInfo{}, true)))
}

func TestARegistryRuleWithNoRegistriesLoadsAndSaysSo(t *testing.T) {
	p, err := load(Write(t, header+"rules: {image.registry: deny}\nscopes: [{namespaceSelector: {}, rules: {image.registry: warn}}]"))
	NoError(t, err)
	Contains(t, fmt.Sprint(p.Warnings), ":3: rules.image.registry: allows every image", ":4: scopes[0].rules.image.registry: allows every image")

	p, err = load(Write(t, header+"rules: {image.registry: deny}\nimages: {registries: [nvcr.io]}"))
	NoError(t, err)
	Equal(t, "warnings with a list", []string{}, p.Warnings)
}

func TestFaultsHaveTheirLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"rule: {}": `:3: rule: is not a known key; did you mean "rules"?`,
		"rules:\n  fit.gpus: warn\n  fit.gpu: deny":                                     `:5: rules.fit.gpu: is not a rule; did you mean "fit.gpus"?`,
		"rules: {fit.gpus: block}":                                                      "use deny, warn, audit, off",
		"rules: {request.limit: warn}":                                                  "cannot be changed by a policy",
		"rules: {fit.gpus: warn, fit.gpus: deny}":                                       "duplicate key",
		"images: {registries: ['https://a.io']}":                                        "with no scheme",
		"images: {registries: a.io}":                                                    "must be a list",
		"resolve: {default: Inline}":                                                    `did you mean "inline"?`,
		"preflight: {kinds: [secrets]}":                                                 "must be Kind or Kind.group",
		"preflight: {kinds: [Workflow.nvcre.nvidia.com]}":                               "would call Gantry again",
		"scopes: [{rules: {}}]":                                                         "scopes[0].namespaceSelector: is required",
		"scopes: [{namespaceSelector: {matchExpressions: [{key: a, operator: Near}]}}]": "not a valid label selector operator",
		"exempt: {users: [a, 7]}":                                                       "exempt.users[1]: must be a string; put it in quotes",
		"exempt: {users: [~]}":                                                          "exempt.users[0]: is required",
		"rules: {fit.gpus: true}":                                                       `"true" is not allowed; use deny`,
		"rules: [fit.gpus]":                                                             "rules: must be a map",
		"resolve: {default: 1}":                                                         "resolve.default: must be a string",
		"scopes:\n- namespaceSelector: {matchlabels: {}}":                               `:4: scopes[0].namespaceSelector.matchlabels: is not a known key; did you mean "matchLabels"?`,
		"exempt: {users: ['a*b']}":                                                      "only at its end",
		"---\na: b":                                                                     "has 2 documents",
	} {
		_, err := load(Write(t, header+text))
		Contains(t, fmt.Sprint(err), want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(File(f, "testdata/v1alpha1.yaml"))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := load(Write(t, text)); err == nil {
			Equal(t, "request.limit", finding.Deny, p.Configured(finding.RequestLimit, labels.Set{}))
		}
	})
}

func TestTheSchemaForEditorsAgreesWithTheReader(t *testing.T) {
	schema, err := policy.JSONSchema(builtIn())
	NoError(t, err)
	template := catalog.NewTemplate(Template(t, "spec.configSchema: "+string(schema)))
	for _, text := range []string{File(t, "testdata/v1alpha1.yaml"), header + "rules: {fit.gpu: warn}", header + "resolve: {default: both}", header + "scopes: [{}]"} {
		instance := Engram(t)
		Set(instance, "spec.with", Object(t, text))
		_, err := load(Write(t, text))
		Equal(t, text, err == nil, len(catalog.NewInstance(instance).CheckAgainst(template)) == 0)
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	_, err := load(Write(t, header+"image: {}\nexempt: {groups: a}\nrules: {fit.gpu: deny}"))
	Contains(t, fmt.Sprint(err), ":3: image:", ":4: exempt.groups:", ":5: rules.fit.gpu:")
}

func TestAPolicyIsAboutTheRulesThatItIsGiven(t *testing.T) {
	rules := rule.Set{{ID: "own.guard", Default: "deny", Guard: true}, {ID: "own.other", Default: "deny"}}
	p, err := policy.Parse(manifest.Document{Value: Value(t, header+"scopes: [{namespaceSelector: {}, rules: {own.*: audit}}]")}, rules)
	NoError(t, err)
	controller := authenticationv1.UserInfo{Username: nvcre.ControllerUser}
	Equal(t, "the actions", []finding.Action{finding.Deny, finding.Warn, finding.Audit}, []finding.Action{
		p.Action(finding.Finding{Rule: "own.guard"}, nil, controller),
		p.Action(finding.Finding{Rule: "own.other"}, nil, controller),
		p.Action(finding.Finding{Rule: "own.guard"}, labels.Set{}, controller),
	})
}

func load(name string) (*policy.Policy, error) { return policyfile.Load(name, builtIn()) }

// builtIn are Gantry's rules, without the checks that report them.
func builtIn() (rules rule.Set) {
	for _, info := range finding.Rules() {
		isGuard := strings.HasPrefix(string(info.Rule), "image.") || strings.HasSuffix(string(info.Rule), ".rbac") || info.Rule == finding.PreflightScope
		rules = append(rules, rule.Rule{ID: info.Rule, Default: info.Default, Guard: isGuard, Limit: info.Rule == finding.RequestLimit})
	}
	return rules
}
