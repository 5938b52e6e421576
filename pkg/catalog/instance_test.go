package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

func TestConfig(t *testing.T) {
	const (
		closed = `{additionalProperties: false, properties: {timeout: {type: string, required: true}, retries: {type: integer, minimum: 0}}}`
		kinds  = `{oneOf: [{properties: {k: {const: a}}, required: [k]}, {properties: {k: {const: b}}, required: [k]}]}`
		cases  = `{if: {properties: {k: {const: a}, j: {const: a}}}, then: {required: [x]}, else: {required: [z]}}`
	)
	for _, c := range []struct{ schema, with, want string }{
		{closed, `{timeout: 1s}`, ""},
		{closed, `~`, ".timeout (advisory)"},
		{closed, `{}`, ".timeout"},
		{closed, `{timeout: null}`, ".timeout"},
		{closed, `{timeout: 1, retries: -1}`, ".retries, .timeout"},
		{closed, `{timout: 1s}`, ".timout"},
		{closed, `{timeout: 1s, other: "{{ x }}"}`, ".other"},
		{`{properties: {timeout: {}}}`, `{timout: 1s, other: 1}`, ".timout (advisory)"},
		{`{properties: {a: {minLength: 3, pattern: x}}}`, `{a: b}`, ".a"},
		{`{properties: {a: {properties: {b: {required: true}}}}}`, `{}`, ""},
		{`{properties: {a: {required: true, properties: {b: {required: true}}}}}`, `{a: {}}`, ".a.b"},
		{`{properties: {a: {items: {type: string}}}}`, `{a: [x, 1]}`, ".a[1]"},
		{`{properties: {a: {maximum: 9007199254740992}}}`, `{a: 9007199254740993}`, ".a"},
		{`{propertyNames: {maxLength: 1}}`, `{long: "{{ x }}"}`, ".long"},
		{`{properties: {a: false}}`, `{a: "{{ x }}"}`, ".a"},
		{`{dependencies: {a: [b]}}`, `{a: 1}`, " "},
		{`{properties: {a: {anyOf: [{type: string}, {type: object, required: [b]}]}}}`, `{a: {}}`, ".a.b"},

		{closed, `{timeout: 1s, retries: "{{ x }}"}`, ""},
		{closed, `{timeout: 1s, retries: " ${{x}} and {{y}} "}`, ""},
		{closed, `{timeout: 1s, retries: "x {{ y }}"}`, ".retries"},
		{closed, `{timeout: 1s, retries: "{{}}"}`, ".retries"},
		{closed, `{timeout: {$bubuStorageRef: a, $bubuStoragePath: b}}`, ""},
		{closed, `{timeout: {$bubuStorageRef: a, other: b}}`, ".timeout"},
		{closed, `{timeout: {$bubuSecretRef: "a:b"}}`, ""},
		{closed, `{timeout: {$bubuConfigMapRef: {name: a, key: b, format: json}}}`, ""},
		{closed, `{timeout: {$bubuConfigMapRef: {name: a}}}`, ".timeout"},
		{closed, `{$bubuConfigMapRef: "a:b"}`, ""},
		{`{properties: {a: {type: integer, anyOf: [{minimum: 1}]}}}`, `{a: "{{ x }}"}`, ".a (advisory)"},
		{kinds, `{k: "{{ x }}"}`, " (advisory)"},
		{kinds, `{k: c, other: "{{ x }}"}`, " "},
		{`{oneOf: [{properties: {k: {minLength: 1}}}, {properties: {k: {minLength: 2}}}]}`, `{k: "{{ x }}"}`, " (advisory)"},
		{`{oneOf: [{required: [a]}, {required: [b]}]}`, `{a: "{{ x }}", b: 1}`, " "},
		{`{not: {properties: {a: {type: string}}}}`, `{a: "{{ x }}"}`, " (advisory)"},
		{`{not: {required: [a]}}`, `{a: "{{ x }}"}`, " "},
		{cases, `{k: "{{ x }}"}`, " (advisory)"},
		{cases, `{k: "{{ x }}", x: 1}`, ""},
		{`{properties: {a: {anyOf: [{type: integer}]}}}`, `{a: "{{ x }}"}`, ""},
		{cases, `{k: a, other: "{{ x }}"}`, ".x"},
		{cases, `{k: "{{ x }}", j: b}`, ".z"},
		{`{properties: {a: {enum: [[1]]}}}`, `{a: ["{{ x }}"]}`, ".a (advisory)"},
		{`{properties: {a: {contains: {const: 1}}}}`, `{a: [2, "{{ x }}"]}`, ""},
		{`{properties: {a: {contains: {const: 1}}}}`, `{a: [2]}`, ".a"},
	} {
		found := catalog.NewInstance(Engram(t, "spec.with: "+c.with)).CheckAgainst(withSchema(t, Value(t, c.schema)))
		got := places(found, "instance.config spec.with")
		if got == "" && len(found) > 0 {
			got = " " // the fault is in with as a whole
		}
		Equal(t, c.schema+" with "+c.with, c.want, got)
	}
}

func TestFindingsNeverShowAValue(t *testing.T) {
	template := withSchema(t, Value(t, `{additionalProperties: false, properties: {a: {format: email}, b: {pattern: x}, c: {enum: [x]}, d: {maximum: 1}, e: {type: integer},
  f: {anyOf: [{format: uri}, {format: ipv4}]}}}`))
	found := catalog.NewInstance(Engram(t, "spec.with: {a: hunter2, b: hunter2, c: hunter2, d: 424242, e: hunter2, f: hunter2, g: hunter2}", "spec.secrets.h: hunter2")).CheckAgainst(template)
	if text := fmt.Sprint(found); len(found) != 8 || strings.Contains(text, "hunter2") || strings.Contains(text, "424242") {
		t.Errorf("got %d findings: %s", len(found), text)
	}
}

func TestAValueThatTakesTooMuchWorkIsRefused(t *testing.T) {
	template := withSchema(t, Value(t, `{properties: {a: {allOf: [{$ref: "#"}, {$ref: "#"}]}}}`))
	for _, with := range []string{nest(40, "{a: ", "1", "}"), nest(70, "{b: ", "1", "}")} {
		Equal(t, "findings", []string{"request.limit spec.with"}, Places(catalog.NewInstance(Engram(t, "spec.with: "+with)).CheckAgainst(template)))
	}
}

func TestInstanceRules(t *testing.T) {
	secrets := "spec.secretSchema: {token: {required: true}, extra: {}}"
	required := "spec.configSchema.required: [a]"
	sized := func(name string, bytes int) string {
		return "spec." + name + ".a: " + strings.Repeat("x", bytes-len(`{"a":""}`))
	}
	listener := []string{"kind: ImpulseTemplate", "spec.supportedModes: [deployment]"}
	for name, c := range map[string]struct {
		template, instance []string
		want, text         string
	}{
		"a matching pin":                   {nil, []string{`spec.templateRef.version: " 1.2.0"`}, "", ""},
		"a pin is compared as text":        {nil, []string{"spec.templateRef.version: v1.2.0"}, "instance.template spec.templateRef.version", `is at "1.2.0"`},
		"an unsupported mode":              {nil, []string{"spec.mode: deployment"}, "instance.mode spec.mode", `use "job"`},
		"no mode means job":                {[]string{"spec.supportedModes: [deployment]"}, nil, "instance.mode spec.mode", `is not set, which means "job"`},
		"no workload means deployment":     {listener, []string{"kind: Impulse"}, "", ""},
		"a workload without a mode":        {listener, []string{"kind: Impulse", "spec.workload: {}"}, "instance.mode spec.workload.mode", "the CRD fills in"},
		"a required secret":                {[]string{secrets}, nil, "instance.secrets spec.secrets.token", "is required"},
		"an empty secret name":             {[]string{secrets}, []string{`spec.secrets.token: ""`}, "", ""},
		"a misspelt secret":                {[]string{secrets}, []string{"spec.secrets.tokne: a"}, "instance.secrets spec.secrets.tokne", `did you mean "token"?`},
		"a template without secrets":       {nil, []string{"spec.secrets.a: b"}, "instance.secrets spec.secrets.a", "it takes none"},
		"an Impulse's wildcards":           {listener, []string{"kind: Impulse", `spec.execution.rbac.rules: [{verbs: ["*"]}]`}, "instance.rbac spec.execution.rbac.rules[0].verbs[0]", ""},
		"an Engram's wildcards":            {nil, []string{`spec.overrides.rbac.rules: [{verbs: ["*"]}]`}, "instance.rbac spec.overrides.rbac.rules[0].verbs[0]", ""},
		"an Engram without with":           {[]string{required}, nil, "instance.config spec.with.a (advisory)", "every Story step"},
		"an Impulse without with":          {append(listener, required), []string{"kind: Impulse"}, "instance.config spec.with.a", "is required"},
		"with at bobrapet's limit":         {nil, []string{sized("with", 4096)}, "", ""},
		"with past bobrapet's limit":       {nil, []string{sized("with", 4097)}, "instance.config spec.with (advisory)", "is 4097 bytes"},
		"a mapping past it":                {listener, []string{"kind: Impulse", sized("mapping", 4097)}, "instance.config spec.mapping (advisory)", ""},
		"a template that is being deleted": {[]string{`metadata.deletionTimestamp: "2026-01-01T00:00:00Z"`}, nil, "instance.template spec.templateRef.name", "is being deleted"},
		"with that is not an object":       {nil, []string{"spec.with: [a]"}, "instance.config spec.with", "not a list"},
		"a broken schema":                  {[]string{"spec.configSchema.type: 7"}, []string{"spec.with: {}"}, "instance.config spec.with", "fix the template first"},
	} {
		instance := catalog.NewInstance(Engram(t, c.instance...))
		found := slices.Concat(instance.Check(), instance.CheckAgainst(catalog.NewTemplate(Template(t, c.template...))))
		Equal(t, name, c.want, places(found, "\x00"))
		Contains(t, fmt.Sprint(found), c.text)
	}
	Contains(t, catalog.NewInstance(Engram(t)).MissingTemplate([]string{"other", "senders"}).String(), `no EngramTemplate "sender"; did you mean "senders"?`)
}
