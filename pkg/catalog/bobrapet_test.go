package catalog_test

import (
	"fmt"
	"testing"

	"github.com/xeipuuv/gojsonschema"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// bobrapetAccepts asks bobrapet's own schema library.
func bobrapetAccepts(t T, schema, value any) bool {
	result, err := gojsonschema.Validate(gojsonschema.NewGoLoader(schema), gojsonschema.NewGoLoader(value))
	NoError(t, err)
	return result.Valid()
}

func TestFormatsPassAndFailAsBobrapetsDo(t *testing.T) {
	formats := []string{
		"date", "time", "date-time", "hostname", "email", "idn-email", "ipv4", "ipv6", "uri", "uri-reference", "iri", "iri-reference",
		"uri-template", "uuid", "regex", "json-pointer", "relative-json-pointer", "duration", "period", "ip-address", "uriref", "int32",
	}
	values := []any{
		"", "09:00:00", "09:00:00Z", "2026-01-01", "2026-01-01T09:00:00Z", "Ops <ops@example.com>", "ops@example.com", "{/var}", "/a/b", "0/a",
		"A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "example.com.", "example.com", "192.0.2.1", "::1",
		"https://example.com/a b", "(", "30s", int64(7), 1.5, true, nil, []any{},
	}
	for _, format := range formats {
		schema := Object(t, "properties: {a: {format: "+format+"}}")
		template := withSchema(t, schema)
		for _, value := range values {
			with := map[string]any{"a": value}
			instance := Engram(t)
			Set(instance, "spec.with", with)
			found := catalog.NewInstance(instance).CheckAgainst(template)
			Equal(t, fmt.Sprintf("%#v passes as %s", value, format), bobrapetAccepts(t, schema, with), len(found) == 0)
		}
	}
}

func TestAnInstanceIsWarnedOfARefThatBobrapetCannotCompile(t *testing.T) {
	const definition = "definitions: {count: {type: integer}}, "
	for name, c := range map[string]struct {
		schema, with string
		want         []string
	}{
		"it has a with":           {schema: "properties: {a: {$ref: '#/definitions/count'}}", with: "{}", want: []string{"instance.config spec.with (advisory)"}},
		"it has none":             {schema: "properties: {a: {$ref: '#/definitions/count'}}", with: "~"},
		"the root is not wrapped": {schema: "anyOf: [{properties: {a: {$ref: '#/definitions/count'}}}]", with: "{a: 1}"},
		"the $ref is to the root": {schema: "properties: {a: {$ref: '#'}}", with: "{a: {}}"},
	} {
		template := withSchema(t, Object(t, "{"+definition+c.schema+"}"))
		Equal(t, name, c.want, Places(catalog.NewInstance(Engram(t, "spec.with: "+c.with)).CheckAgainst(template)))
	}
}
