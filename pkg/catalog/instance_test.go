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
		{schema: closed, with: `{timeout: 1s}`, want: ""},
		{schema: closed, with: `~`, want: ".timeout (advisory)"},
		{schema: closed, with: `{}`, want: ".timeout"},
		{schema: closed, with: `{timeout: null}`, want: ".timeout"},
		{schema: closed, with: `{timeout: 1, retries: -1}`, want: ".retries, .timeout"},
		{schema: closed, with: `{timout: 1s}`, want: ".timout"},
		{schema: closed, with: `{timeout: 1s, other: "{{ x }}"}`, want: ".other"},
		{schema: `{properties: {timeout: {}}}`, with: `{timout: 1s, other: 1}`, want: ".timout (advisory)"},
		{schema: `{properties: {a: {minLength: 3, pattern: x}}}`, with: `{a: b}`, want: ".a"},
		{schema: `{properties: {a: {properties: {b: {required: true}}}}}`, with: `{}`, want: ""},
		{schema: `{properties: {a: {required: true, properties: {b: {required: true}}}}}`, with: `{a: {}}`, want: ".a.b"},
		{schema: `{properties: {a: {items: {type: string}}}}`, with: `{a: [x, 1]}`, want: ".a[1]"},
		{schema: `{properties: {a: {maximum: 9007199254740992}}}`, with: `{a: 9007199254740993}`, want: ".a"},
		{schema: `{propertyNames: {maxLength: 1}}`, with: `{long: "{{ x }}"}`, want: ".long"},
		{schema: `{properties: {a: false}}`, with: `{a: "{{ x }}"}`, want: ".a"},
		{schema: `{dependencies: {a: [b]}}`, with: `{a: 1}`, want: " "},
		{schema: `{properties: {a: {anyOf: [{type: string}, {type: object, required: [b]}]}}}`, with: `{a: {}}`, want: ".a.b"},

		{schema: closed, with: `{timeout: 1s, retries: "{{ x }}"}`, want: ""},
		{schema: closed, with: `{timeout: 1s, retries: " ${{x}} and {{y}} "}`, want: ""},
		{schema: closed, with: `{timeout: 1s, retries: "x {{ y }}"}`, want: ".retries"},
		{schema: closed, with: `{timeout: 1s, retries: "{{}}"}`, want: ".retries"},
		{schema: closed, with: `{timeout: {$bubuStorageRef: a, $bubuStoragePath: b}}`, want: ""},
		{schema: closed, with: `{timeout: {$bubuStorageRef: a, other: b}}`, want: ".timeout"},
		{schema: closed, with: `{timeout: {$bubuSecretRef: "a:b"}}`, want: ""},
		{schema: closed, with: `{timeout: {$bubuConfigMapRef: {name: a, key: b, format: json}}}`, want: ""},
		{schema: closed, with: `{timeout: {$bubuConfigMapRef: {name: a}}}`, want: ".timeout"},
		{schema: closed, with: `{$bubuConfigMapRef: "a:b"}`, want: ""},
		{schema: `{properties: {a: {type: integer, anyOf: [{minimum: 1}]}}}`, with: `{a: "{{ x }}"}`, want: ".a (advisory)"},
		{schema: kinds, with: `{k: "{{ x }}"}`, want: " (advisory)"},
		{schema: kinds, with: `{k: c, other: "{{ x }}"}`, want: " "},
		{schema: `{oneOf: [{properties: {k: {minLength: 1}}}, {properties: {k: {minLength: 2}}}]}`, with: `{k: "{{ x }}"}`, want: " (advisory)"},
		{schema: `{oneOf: [{required: [a]}, {required: [b]}]}`, with: `{a: "{{ x }}", b: 1}`, want: " "},
		{schema: `{not: {properties: {a: {type: string}}}}`, with: `{a: "{{ x }}"}`, want: " (advisory)"},
		{schema: `{not: {required: [a]}}`, with: `{a: "{{ x }}"}`, want: " "},
		{schema: cases, with: `{k: "{{ x }}"}`, want: " (advisory)"},
		{schema: cases, with: `{k: "{{ x }}", x: 1}`, want: ""},
		{schema: `{properties: {a: {anyOf: [{type: integer}]}}}`, with: `{a: "{{ x }}"}`, want: ""},
		{schema: cases, with: `{k: a, other: "{{ x }}"}`, want: ".x"},
		{schema: cases, with: `{k: "{{ x }}", j: b}`, want: ".z"},
		{schema: `{properties: {a: {enum: [[1]]}}}`, with: `{a: ["{{ x }}"]}`, want: ".a (advisory)"},
		{schema: `{properties: {a: {contains: {const: 1}}}}`, with: `{a: [2, "{{ x }}"]}`, want: ""},
		{schema: `{properties: {a: {contains: {const: 1}}}}`, with: `{a: [2]}`, want: ".a"},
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
		"a matching pin": {instance: []string{`spec.templateRef.version: " 1.2.0"`}, want: ""},
		"a pin is compared as text": {
			instance: []string{"spec.templateRef.version: v1.2.0"}, want: "instance.template spec.templateRef.version", text: `is at "1.2.0"`,
		},
		"an unsupported mode":          {instance: []string{"spec.mode: deployment"}, want: "instance.mode spec.mode", text: `use "job"`},
		"no mode means job":            {template: []string{"spec.supportedModes: [deployment]"}, want: "instance.mode spec.mode", text: `is not set, which means "job"`},
		"no workload means deployment": {template: listener, instance: []string{"kind: Impulse"}, want: ""},
		"a workload without a mode": {
			template: listener, instance: []string{"kind: Impulse", "spec.workload: {}"}, want: "instance.mode spec.workload.mode",
			text: "the CRD fills in",
		},
		"a required secret":    {template: []string{secrets}, want: "instance.secrets spec.secrets.token", text: "is required"},
		"an empty secret name": {template: []string{secrets}, instance: []string{`spec.secrets.token: ""`}, want: ""},
		"a misspelt secret": {
			template: []string{secrets}, instance: []string{"spec.secrets.tokne: a"}, want: "instance.secrets spec.secrets.tokne",
			text: `did you mean "token"?`,
		},
		"a template without secrets": {instance: []string{"spec.secrets.a: b"}, want: "instance.secrets spec.secrets.a", text: "it takes none"},
		"an Impulse's wildcards": {
			template: listener, instance: []string{"kind: Impulse", `spec.execution.rbac.rules: [{verbs: ["*"]}]`},
			want: "instance.rbac spec.execution.rbac.rules[0].verbs[0]",
		},
		"an Engram's wildcards":  {instance: []string{`spec.overrides.rbac.rules: [{verbs: ["*"]}]`}, want: "instance.rbac spec.overrides.rbac.rules[0].verbs[0]"},
		"an Engram without with": {template: []string{required}, want: "instance.config spec.with.a (advisory)", text: "every Story step"},
		"an Impulse without with": {
			template: append(listener, required), instance: []string{"kind: Impulse"}, want: "instance.config spec.with.a", text: "is required",
		},
		"with at bobrapet's limit":   {instance: []string{sized("with", 4096)}, want: ""},
		"with past bobrapet's limit": {instance: []string{sized("with", 4097)}, want: "instance.config spec.with (advisory)", text: "is 4097 bytes"},
		"a mapping past it":          {template: listener, instance: []string{"kind: Impulse", sized("mapping", 4097)}, want: "instance.config spec.mapping (advisory)"},
		"a template that is being deleted": {
			template: []string{`metadata.deletionTimestamp: "2026-01-01T00:00:00Z"`}, want: "instance.template spec.templateRef.name",
			text: "is being deleted",
		},
		"with that is not an object": {instance: []string{"spec.with: [a]"}, want: "instance.config spec.with", text: "not a list"},
		"a broken schema": {
			template: []string{"spec.configSchema.type: 7"}, instance: []string{"spec.with: {}"}, want: "instance.config spec.with",
			text: "fix the template first",
		},
	} {
		t.Run(name, func(t *testing.T) {
			instance := catalog.NewInstance(Engram(t, c.instance...))
			found := slices.Concat(instance.Check(), instance.CheckAgainst(catalog.NewTemplate(Template(t, c.template...))))
			Equal(t, "findings", c.want, places(found, "\x00"))
			Contains(t, fmt.Sprint(found), c.text)
		})
	}
	Contains(t, catalog.NewInstance(Engram(t)).MissingTemplate([]string{"other", "senders"}).String(), `no EngramTemplate "sender"; did you mean "senders"?`)
}
