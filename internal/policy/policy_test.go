package policy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/adapters"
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
		{rule: finding.CatalogInUse, user: flux, want: finding.Deny},
		{rule: finding.InstanceTemplate, user: flux, want: finding.Warn},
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
		Equal(t, fmt.Sprint(c), c.want, p.Action(policy.Case{Rule: c.rule, Namespace: labels.Set{"env": c.env}, User: user}))
	}
	Equal(t, "registries", []string{"nvcr.io/nvidia", "docker.io/library", "localhost:5000"}, p.Images(nil).Registries)
	Equal(t, "the rest", "[Secret JobSet.jobset.x-k8s.io] annotate inline", fmt.Sprint(p.ExtraKinds, " ", p.Mode(authenticationv1.UserInfo{}), " ", p.Mode(authenticationv1.UserInfo{Username: "system:serviceaccount:flux-system:kustomize-controller"})))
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
		"capacity: {pools: [{name: a, maxNodes: '4', allocatable: {cpu: 1}}]}":          "capacity.pools[0].maxNodes: must be a whole number",
		"capacity: {pools: [{name: a, maxNodes: 4, allocatable: {cpu: many}}]}":         "is not an amount",
		"capacity: {}":          "write [] for a cluster that never grows",
		"rules: [fit.gpus]":     "rules: must be a map",
		"resolve: {default: 1}": "resolve.default: must be a string",
		"scopes:\n- namespaceSelector: {matchlabels: {}}":                                    `:4: scopes[0].namespaceSelector.matchlabels: is not a known key; did you mean "matchLabels"?`,
		"exempt: {users: ['a*b']}":                                                           "only at its end",
		"custom:\n- id: custom.a\n  expression: run.nodez < 2":                               ":5: custom[0].expression: does not compile: undefined field 'nodez', in line 1 and column 4",
		"custom: [{id: custom.a, expression: 'pods.all(p, !has(p.spec.hostNetwrk))'}]":       "undefined field 'hostNetwrk'",
		"custom: [{id: custom.a, expression: run.nodes}]":                                    "gives int; it must give true or false",
		"custom: [{id: custom.a, expression: 'true', messageExpression: run.nodes}]":         "messageExpression: gives int; it must give a string",
		"custom: [{id: custom.a}]":                                                           "custom[0].expression: is required",
		"custom: [{id: max-nodes, expression: 'true'}]":                                      `custom[0].id: must be "custom." and a name`,
		"custom: [{id: custom.a, expression: 'true'}, {id: custom.a, expression: 'true'}]":   "custom[1].id: is that of an earlier rule",
		"custom: [{id: custom.a, expression: 'true', kinds: [Trainjob]}]":                    `did you mean "TrainJob"?`,
		"custom: [{id: custom.a, expression: run.nodes < 2, kinds: [Engram]}]":               "the rule reads run, which the kind Engram does not have",
		"custom: [{id: custom.a, expression: 'true', path: nodes}]":                          "must be a field of the object",
		"custom: [{id: custom.abcd, expression: 'true'}]\nrules: {custom.abc: warn}":         `did you mean "custom.abcd"?`,
		"scopes: [{namespaces: []}]":                                                         "scopes[0].namespaces: is empty",
		"scopes: [{namespaces: [a], images: {registries: []}}]":                              "set image.registry: off to allow all",
		"images: {signatures: [{images: [a.io]}]}":                                           "publicKeys: is required",
		"images: {signatures: [{images: [a.io], publicKeys: [cosign.pub]}]}":                 "must be the text of a public key",
		"images: {signatures: [{images: [a.io], keyless: {issuer: a}}]}":                     "must have either subject or subjectRegExp",
		"images: {signatures: [{images: [a.io], keyless: {issuer: a, subjectRegExp: '('}}]}": "missing closing )",
		"images: {trustedRoot: gone.json}":                                                   ":3: images.trustedRoot: open ",
		"exceptions: [{rules: [fit.gpus], namespace: a}]":                                    "exceptions[0].reason: is required",
		"exceptions: [{rules: [fit.gpus], reason: a}]":                                       "exceptions[0].name: is required",
		"exceptions: [{rules: [request.limit], namespace: a, reason: a}]":                    "cannot be changed by a policy",
		"exceptions: [{rules: [fit.gpus], namespace: a, reason: a, expires: 31.1.2027}]":     "must be a day such as",
		"exceptions: [{rules: [image.*], kind: EngramTemplate, namespace: a, reason: a}]":    "has no namespace",
		"---\na: b": "has 2 documents",
	} {
		_, err := load(Write(t, header+text))
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestAScopeGoesByNameAndLabelsTogether(t *testing.T) {
	p, err := load(Write(t, header+`scopes:
- {namespaces: [a, "dev-*"], images: {registries: [ghcr.io/a]}}
- {namespaces: ["dev-*"], namespaceSelector: {matchLabels: {env: play}}, rules: {image.registry: warn}}`))
	NoError(t, err)
	for namespace, want := range map[string]string{"a,": "deny [ghcr.io/a]", "a,play": "deny [ghcr.io/a]", "dev-1,play": "warn [ghcr.io/a]", "ab,play": "off []"} {
		name, env, _ := strings.Cut(namespace, ",")
		in := labels.Set{"kubernetes.io/metadata.name": name, "env": env}
		Equal(t, namespace, want, fmt.Sprint(p.Configured(finding.ImageRegistry, in), " ", p.Images(in).Registries))
	}
}

func TestAnExceptionHoldsThroughItsLastDay(t *testing.T) {
	p, err := load(Write(t, header+"exceptions: [{rules: [fit.gpus], name: a, reason: b, expires: 2027-01-31}]"))
	NoError(t, err)
	midnight := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	Equal(t, "lapsed", []bool{false, true}, []bool{p.Exceptions[0].HasLapsed(midnight.Add(-time.Second)), p.Exceptions[0].HasLapsed(midnight)})
	Contains(t, fmt.Sprint(p.Warnings), ":3: exceptions[0]: holds in every namespace")
}

func TestAPolicyInItsConfigMap(t *testing.T) {
	configMap := func(key, text string) string {
		return "kind: Namespace\n---\napiVersion: v1\nkind: ConfigMap\ndata:\n  " + key + ": |\n    " + strings.ReplaceAll(header+text, "\n", "\n    ")
	}
	p, err := load(Write(t, configMap("policy.yaml", "rules: {fit.gpus: off}")))
	NoError(t, err)
	Equal(t, "the action", finding.Off, p.Configured(finding.FitGPUs, nil))
	for text, want := range map[string]string{
		configMap("policy.yaml", "rules: {fit.gpu: off}"):                          ":9: rules.fit.gpu: is not a rule",
		configMap("policy.yml", ""):                                                `:5: the ConfigMap has no text under the key "policy.yaml"; did you mean "policy.yml"?`,
		configMap("policy.yaml", "images: {trustedRoot: root}") + "\n  root: '{}'": "is not the JSON of a Sigstore trusted root",
	} {
		_, err := load(Write(t, text))
		Contains(t, fmt.Sprint(err), want)
	}
}

func TestAPrivateKeyIsNeverShown(t *testing.T) {
	_, err := load(Write(t, header+`images: {signatures: [{images: [a.io], publicKeys: ["-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----"]}]}`))
	Contains(t, fmt.Sprint(err), "must be the text of a public key")
	Equal(t, "shown", false, strings.Contains(fmt.Sprint(err), "c2VjcmV0"))
}

func FuzzLoad(f *testing.F) {
	f.Add(File(f, "testdata/v1alpha1.yaml"))
	f.Add(File(f, Root("examples", "policies", "max-gpus.yaml")))
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := load(Write(t, text)); err == nil {
			Equal(t, "request.limit", finding.Deny, p.Configured(finding.RequestLimit, labels.Set{}))
		}
	})
}

func TestTheSchemaForEditorsAgreesWithTheReader(t *testing.T) {
	schema, err := policy.JSONSchema(adapters.Terms())
	NoError(t, err)
	template := catalog.NewTemplate(Template(t, "spec.configSchema: "+string(schema)))
	for _, text := range []string{File(t, "testdata/v1alpha1.yaml"), header + "rules: {fit.gpu: warn}", header + "resolve: {default: both}", header + "scopes: [{}]",
		File(t, Root("examples", "policies", "vendor-exception.yaml")), File(t, Root("examples", "policies", "team-registries.yaml")),
		File(t, Root("examples", "policies", "signed-images.yaml")), File(t, Root("examples", "policies", "max-gpus.yaml")) + "rules: {custom.max-gpus: warn}",
		header + "custom: [{id: a, expression: 'true'}]", header + "exceptions: [{rules: [fit.gpus], reason: a}]",
	} {
		instance := Engram(t)
		Set(instance, "spec.with", Object(t, text))
		_, err := load(Write(t, text))
		isRefused := slices.ContainsFunc(catalog.NewInstance(instance).CheckAgainst(template), finding.Finding.MayDeny)
		Equal(t, text, err != nil, isRefused)
	}
}

func TestEveryFaultIsReportedAtOnce(t *testing.T) {
	_, err := load(Write(t, header+"image: {}\nexempt: {groups: a}\nrules: {fit.gpu: deny}"))
	Contains(t, fmt.Sprint(err), ":3: image:", ":4: exempt.groups:", ":5: rules.fit.gpu:")
}

func TestAPolicyIsAboutTheRulesThatItIsGiven(t *testing.T) {
	rules := rule.Set{{ID: "own.guard", Default: "deny", Guard: true}, {ID: "own.other", Default: "deny"}}
	p, err := policy.Parse(manifest.Document{Value: Value(t, header+"scopes: [{namespaceSelector: {}, rules: {own.*: audit}}]")}, policy.Terms{Rules: rules}, nil)
	NoError(t, err)
	controller := authenticationv1.UserInfo{Username: nvcre.ControllerUser}
	Equal(t, "the actions", []finding.Action{finding.Deny, finding.Warn, finding.Audit}, []finding.Action{
		p.Action(policy.Case{Rule: "own.guard", User: controller}),
		p.Action(policy.Case{Rule: "own.other", User: controller}),
		p.Action(policy.Case{Rule: "own.guard", Namespace: labels.Set{}, User: controller}),
	})
}

func load(name string) (*policy.Policy, error) {
	p, _, err := policyfile.Load(name, adapters.Terms())
	return p, err
}
