package schema

// bobrapet fills in expressions and references when an instance runs, so at
// admission they could be anything.

import (
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var expression = regexp.MustCompile(`^\s*\$?\{\{[\s\S]+\}\}\s*$`)

var storageKeys = []string{"$bubuStorageRef", "$bubuStoragePath", "$bubuStorageContentType", "$bubuStorageSchema", "$bubuStorageSchemaVersion"}

func isDeferred(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "{{") && expression.MatchString(value)
	case map[string]any:
		if value["$bubuStorageRef"] != nil {
			return onlyStrings(value, storageKeys...)
		}
		return len(value) == 1 && (isKeyRef(value["$bubuConfigMapRef"]) || isKeyRef(value["$bubuSecretRef"]))
	}
	return false
}

func isKeyRef(ref any) bool {
	fields, ok := ref.(map[string]any)
	if !ok {
		_, ok = ref.(string)
		return ok
	}
	return onlyStrings(fields, "name", "key", "namespace", "format") && fields["name"] != nil && fields["key"] != nil &&
		slices.Contains([]any{nil, "auto", "json", "raw"}, fields["format"])
}

func onlyStrings(fields map[string]any, allowed ...string) bool {
	for key, value := range fields {
		if _, ok := value.(string); !ok || !slices.Contains(allowed, key) {
			return false
		}
	}
	return true
}

func holdsDeferred(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		for _, child := range v {
			if holdsDeferred(child) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(v, holdsDeferred)
	}
	return isDeferred(value)
}

// undecided reports whether a deferred part of the value could change the
// outcome of one of the schemas. In doubt it says yes.
func (c *checker) undecided(value any, schemas ...*jsonschema.Schema) bool {
	return c.anyDeferred && slices.ContainsFunc(schemas, func(s *jsonschema.Schema) bool {
		return !c.walk(s, value, 0, func(v *vertex, part any) bool {
			if v.Enum != nil || v.Constant != nil || v.UniqueItems {
				return !holdsDeferred(part)
			}
			return v.Always != nil || !isDeferred(part)
		})
	})
}
