package catalog_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	kjson "k8s.io/apimachinery/pkg/util/json"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func withSchema(t T, schema any) *catalog.Template {
	template := Template(t)
	Set(template, "spec.configSchema", schema)
	return catalog.NewTemplate(template)
}

func places(found []finding.Finding, root string) string {
	return strings.ReplaceAll(strings.Join(Places(found), ", "), root, "")
}

func TestSchemas(t *testing.T) {
	for schema, want := range map[string]string{
		`{}`: "",
		`{properties: {a: {type: string, required: true}, b: {required: false}}}`:                            "",
		`{properties: {type: {type: string}, required: {type: boolean}, $ref: {type: string}, default: {}}}`: "",
		`{default: {$ref: "file:///etc/passwd", required: true, typo: 1}, x-ui: {a: 1}}`:                     "",
		`{items: [{type: string}], additionalItems: false}`:                                                  "",
		`{properties: {child: {$ref: "#"}}}`:                                                                 "",
		`{type: string, format: duration, default: 30s}`:                                                     "",
		`{type: number, default: 3}`:                                                                         "",
		`{contentEncoding: base64, contentMediaType: application/json, default: "!"}`:                        "",
		`{$schema: "http://json-schema.org/draft-04/schema#", minimum: 1, exclusiveMinimum: true}`:           "",
		`{$id: "https://example.com/a.json", properties: {a: {type: integer, default: 1}}}`:                  "",

		`{required: true}`:                               "catalog.schema .required",
		`{items: {required: true}}`:                      "catalog.schema .items.required",
		`{properties: {a: {type: strnig}}}`:              "catalog.schema .properties.a.type",
		`{properties: {a: string}}`:                      "catalog.schema .properties.a",
		`{items: {minLength: -1}}`:                       "catalog.schema .items.minLength",
		`{enum: []}`:                                     "catalog.schema .enum",
		`{enum: [a, a]}`:                                 "catalog.schema .enum",
		`{minimum: 1, exclusiveMinimum: true}`:           "catalog.schema .exclusiveMinimum",
		`{pattern: "^(?!a)"}`:                            "catalog.schema .pattern",
		`{patternProperties: {"(": {}}}`:                 "catalog.schema .patternProperties[(]",
		`{$ref: other.json}`:                             "catalog.schema .$ref",
		`{$ref: "#/definitions/gone"}`:                   "catalog.schema .$ref",
		`{$defs: {unused: {$ref: "file:///etc/hosts"}}}`: "catalog.schema .$defs.unused.$ref",
		`{$defs: {unused: {minimum: a}}}`:                "catalog.schema .$defs.unused.minimum",
		`{$schema: "file:///etc/hosts"}`:                 "catalog.schema .$schema",
		`{$id: "http://a/b", $ref: "http://json-schema.org/draft-07/schema#"}`: "catalog.schema ",
		`{$ref: "#"}`:        "catalog.schema ",
		`{not: {$ref: "#"}}`: "catalog.schema ",
		`{anyOf: [{}], properties: {a: {$ref: "#/definitions/a"}}, definitions: {a: {properties: {x: {$ref: "#/definitions/b"}}, allOf: [{$ref: "#/definitions/b"}]}, b: {if: {$ref: "#/definitions/a"}}}}`: "catalog.schema ",

		`{properties: {a: {type: integer, default: a}}}`:                "catalog.schema-default .properties.a.default",
		`{properties: {a: {enum: [x], default: z}}}`:                    "catalog.schema-default .properties.a.default (advisory)",
		`{properties: {a: {required: true}}, default: {}}`:              "catalog.schema-default .default.a (advisory)",
		`{format: ipv4, default: nowhere}`:                              "catalog.schema-default .default (advisory)",
		`{properties: {"a/b c~": {type: integer, default: "{{ x }}"}}}`: "",

		`{timeout: {type: string}}`:                    "catalog.schema-lint ",
		`{propertys: {a: {}}}`:                         "catalog.schema-lint .propertys",
		`{properties: {a: {maxlength: 3}}}`:            "catalog.schema-lint .properties.a.maxlength",
		`{item: {type: string}}`:                       "catalog.schema-lint .item",
		`{dependentRequired: {a: [b]}}`:                "catalog.schema-lint .dependentRequired",
		`{minimum: 2, maximum: 1}`:                     "catalog.schema-lint .minimum",
		`{required: [a], additionalProperties: false}`: "catalog.schema-lint .required[0]",
		`{items: {$ref: "#/$defs/a"}, $defs: {a: {}}}`: "catalog.schema-lint .items.$ref",
	} {
		Equal(t, schema, want, places(withSchema(t, Value(t, schema)).Check(), "spec.configSchema"))
	}
	Contains(t, fmt.Sprint(withSchema(t, Value(t, `{propertys: {}, min: 1}`)).Check()), `did you mean "properties"?`, `did you mean "minimum"?`)
}

func TestOnlyADefaultThatIsAppliedOrOfTheWrongTypeDenies(t *testing.T) {
	for name, c := range map[string]struct{ field, schema, want string }{
		"an empty text with a format":       {field: "configSchema", schema: `{format: uri, default: ""}`, want: ".default (advisory)"},
		"the same in an output":             {field: "outputSchema", schema: `{format: uri, default: ""}`, want: ".default (advisory)"},
		"the same in an input":              {field: "inputSchema", schema: `{format: uri, default: ""}`, want: ".default"},
		"a wrong type within an object":     {field: "configSchema", schema: `{properties: {a: {type: string}}, default: {a: 1}}`, want: ".default.a"},
		"a required child":                  {field: "inputSchema", schema: `{properties: {a: {required: true}}, default: {}}`, want: ".default.a"},
		"a required child with its default": {field: "inputSchema", schema: `{properties: {a: {required: true, default: 1}}, default: {}}`},
	} {
		t.Run(name, func(t *testing.T) {
			found := catalog.NewTemplate(Template(t, "spec."+c.field+": "+c.schema)).Check()
			Equal(t, "findings", c.want, places(found, "catalog.schema-default spec."+c.field))
		})
	}
}

func TestWarningsCannotCrowdOutAFault(t *testing.T) {
	template := Template(t, "spec.configSchema.properties.z: {type: integer, default: a}")
	for i := range 2 * finding.MaxPerRule {
		Edit(t, template, fmt.Sprintf("spec.configSchema.properties.a%d: {typo: 1, enum: [a], default: b}", i))
	}
	found := Places(catalog.NewTemplate(template).Check())
	Equal(t, "the fault is reported", true, slices.Contains(found, "catalog.schema-default spec.configSchema.properties.z.default"))
}

func TestNothingIsLoadedFromOutside(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema's server was called") }))
	defer server.Close()
	file := Write(t, `{"const": "hunter2"}`)
	for _, url := range []string{server.URL, "file://" + file, file} {
		// An ID or a pointer into an extension gets a reference past the first check, to the loader.
		for _, schema := range []string{`{$ref: %q}`, `{$id: "urn:a", items: {$ref: %q}}`, `{$ref: "#/x-a", x-a: {$ref: %q}}`, `{$schema: %q}`} {
			text := fmt.Sprint(withSchema(t, Value(t, fmt.Sprintf(schema, url))).Check())
			Contains(t, text, "outside the document", "[catalog.schema]")
			Equal(t, "the file shows", false, strings.Contains(text, "hunter2"))
		}
	}
}

// doubling returns definitions that each refer to the one before twice.
func doubling(levels int) string {
	definitions := "d0: {type: integer}"
	for i := 1; i <= levels; i++ {
		definitions += fmt.Sprintf(`, d%d: {allOf: [{$ref: "#/definitions/d%[2]d"}, {$ref: "#/definitions/d%[2]d"}]}`, i, i-1)
	}
	return fmt.Sprintf(`{properties: {a: {$ref: "#/definitions/d%d", default: 1}}, definitions: {%s}}`, levels, definitions)
}

func nest(levels int, open, inner, closed string) string {
	return strings.Repeat(open, levels) + inner + strings.Repeat(closed, levels)
}

func hostileSchemas(t T) map[string]any {
	properties := map[string]any{}
	for i := range 2001 {
		properties[fmt.Sprint("p", i)] = map[string]any{}
	}
	return map[string]any{
		"references expanded": Value(t, doubling(30)),
		"nested deeper":       Value(t, nest(800, "{not: ", "{}", "}")),
		"2002 subschemas":     map[string]any{"properties": properties},
		"larger than":         map[string]any{"description": strings.Repeat("x", 300<<10)},
		"a number past":       map[string]any{"multipleOf": json.Number("1e1000001")},
		"smaller exponent":    map[string]any{"minimum": int64(1), "default": json.Number("1e-999999")},
		"maxLength past":      map[string]any{"maxLength": float64(1 << 64)},
		"patterns past":       map[string]any{"pattern": strings.Repeat("[a-z]{1000}", 100)},
		"more work to check":  Value(t, `{properties: {a: {allOf: [{$ref: "#"}, {$ref: "#"}]}}, default: `+nest(40, "{a: ", "1", "}")+"}"),
	}
}

func TestHostileSchemasAreRefused(t *testing.T) {
	for want, schema := range hostileSchemas(t) {
		found := withSchema(t, schema).Check()
		Equal(t, want, "catalog.schema ", places(found, "spec.configSchema"))
		Contains(t, fmt.Sprint(found), want)
	}
}

func BenchmarkHostileSchemas(b *testing.B) {
	for name, schema := range hostileSchemas(b) {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				schema.(map[string]any)["title"] = fmt.Sprint(i) // past the cache
				withSchema(b, schema).Check()
			}
		})
	}
}

func TestErrorsStaySmall(t *testing.T) {
	found := catalog.NewInstance(Engram(t, "spec.with.a: text")).CheckAgainst(withSchema(t, Value(t, doubling(9))))
	Equal(t, "one fault", "spec.with.a: must be an integer, not a string; write it in digits, such as 8 [instance.config]", fmt.Sprint(found[0]))
	Equal(t, "findings", 1, len(found))
}

var fuzzSchemas = []string{
	`{"properties":{"a":{"type":"integer","required":true,"default":1}},"additionalProperties":false}`,
	`{"$id":"urn:a","definitions":{"a":{"$id":"#b","items":[{"$ref":"#b"}],"contains":{"enum":[1]}}},"$ref":"#/definitions/a"}`,
	`{"$schema":"https://json-schema.org/draft/2020-12/schema","prefixItems":[false],"unevaluatedProperties":false,"dependentRequired":{"a":["b"]}}`,
	`{"if":{"properties":{"a":{"const":1}}},"then":{"required":["b"]},"else":{"not":{"propertyNames":{"pattern":"^a"}}}}`,
	`{"oneOf":[{"patternProperties":{"^a":{"uniqueItems":true}}},{"dependencies":{"a":["b"],"":{"anyOf":[{"minimum":1.5},{"format":"regex"}]}}}]}`,
}

func FuzzSchema(f *testing.F) {
	for _, schema := range fuzzSchemas {
		f.Add([]byte(schema))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var schema any
		if kjson.Unmarshal(encoded, &schema) == nil {
			for _, found := range withSchema(t, schema).Check() {
				Contains(t, string(found.Rule), "catalog.schema")
			}
		}
	})
}

func FuzzInstance(f *testing.F) {
	for _, schema := range fuzzSchemas {
		f.Add([]byte(schema), []byte(`{"a":[1,1,"{{ x }}"],"":{"$bubuSecretRef":"a:b"},"b/~":2}`))
	}
	f.Fuzz(func(t *testing.T, encodedSchema, encodedWith []byte) {
		var schema, with map[string]any
		if kjson.Unmarshal(encodedSchema, &schema) != nil || kjson.Unmarshal(encodedWith, &with) != nil || schema == nil || with == nil {
			return
		}
		engram := Engram(t)
		Set(engram, "spec.with", with)
		check := func() []finding.Finding { return catalog.NewInstance(engram).CheckAgainst(withSchema(t, schema)) }
		Equal(t, "a second check", check(), check())
	})
}
