package schema

// JSON Schema ignores what it does not know, so a slip in a keyword makes a
// schema accept more than its author meant, without any error.

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	// laterKeywords came after draft 7, and bobrapet ignores them.
	laterKeywords = sets.New("dependentRequired", "dependentSchemas", "unevaluatedProperties", "unevaluatedItems", "prefixItems", "minContains", "maxContains")

	keywords = sets.List(sets.New(
		"$schema", "$id", "id", "$ref", "$anchor", "$comment", "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly",
		"type", "enum", "const", "format", "pattern", "required", "uniqueItems", "multipleOf",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "contentEncoding", "contentMediaType",
	).Union(holdsNamed).Union(holdsSchemas).Union(countKeywords).Union(laterKeywords))

	// borrowed maps keywords of other schema languages to ours.
	borrowed = map[string]string{"min": "minimum", "max": "maximum", "regex": "pattern", "choices": "enum", "fields": "properties", "example": "examples"}
)

func lint(nodes []node) []finding.Finding {
	var found []finding.Finding
	for _, n := range nodes {
		if len(found) >= maxReported {
			break
		}
		found = slices.Concat(found, lintKeywords(n), lintContradictions(n))
		if losesTarget(nodes[0], n) {
			found = append(found, doubt(n.path.Child("$ref"),
				"bobrapet cannot compile a $ref to a definition, and refuses what uses this schema; write the definition in place"))
		}
	}
	return found
}

// losesTarget reports a $ref that bobrapet breaks. It wraps a root without anyOf in one, which moves all that pointers point at.
func losesTarget(root, n node) bool {
	ref, _ := n.fields["$ref"].(string)
	return root.fields["anyOf"] == nil && strings.HasPrefix(ref, "#/")
}

func doubt(path *field.Path, format string, args ...any) finding.Finding {
	return finding.New(finding.CatalogSchemaLint, path, format, args...)
}

func lintKeywords(n node) []finding.Finding {
	var found []finding.Finding
	var strayProperties []string
	for _, key := range slices.Sorted(maps.Keys(n.fields)) {
		value, _ := n.fields[key].(map[string]any)
		_, isKeyword := slices.BinarySearch(keywords, key)
		_, looksLikeSchema := value["type"].(string)
		switch {
		case len(found) >= maxReported:
		case laterKeywords.Has(key):
			found = append(found, doubt(n.path.Child(key), "is newer than draft 7, and bobrapet ignores it; say it with draft 7 keywords"))
		case isKeyword || strings.HasPrefix(key, "x-"):
		case key == "nullable":
			found = append(found, doubt(n.path.Child(key), `is OpenAPI and is ignored here; add "null" to type`))
		case borrowed[key] != "" && !looksLikeSchema:
			found = append(found, doubt(n.path.Child(key), "is not a keyword and is ignored; did you mean %q?", borrowed[key]))
		case looksLikeSchema && !holdsSchemas.Has(finding.Nearest(key, keywords)):
			strayProperties = append(strayProperties, key)
		default:
			found = append(found, doubt(n.path.Child(key), "is not a keyword and is ignored; %s", finding.Hint(key, keywords, `start it with "x-" if it is your own`)))
		}
	}
	if strayProperties != nil {
		found = append(found, doubt(n.path, "accepts anything for %s, since they are not under properties; write `type: object` and move them into `properties`",
			finding.List(strayProperties)))
	}
	return found
}

func lintContradictions(n node) []finding.Finding {
	var found []finding.Finding
	for _, bounds := range [][2]string{{"minimum", "maximum"}, {"minLength", "maxLength"}, {"minItems", "maxItems"}, {"minProperties", "maxProperties"}} {
		least, hasLeast := asFloat(n.fields[bounds[0]])
		if most, hasMost := asFloat(n.fields[bounds[1]]); hasLeast && hasMost && least > most {
			found = append(found, doubt(n.path.Child(bounds[0]), "is above %s, so no value passes; swap them", bounds[1]))
		}
	}
	if n.fields["additionalProperties"] == false && n.fields["patternProperties"] == nil {
		properties, _ := n.fields["properties"].(map[string]any)
		required, _ := n.fields["required"].([]any)
		for i, item := range required {
			if name, ok := item.(string); ok && properties[name] == nil && len(found) < maxReported {
				found = append(found, doubt(n.path.Child("required").Index(i), "%s is required but additionalProperties forbids it, so no object passes; %s",
					finding.Quote(name), finding.Hint(name, slices.Collect(maps.Keys(properties)), "add it to properties")))
			}
		}
	}
	return found
}

func asFloat(value any) (float64, bool) {
	if n, ok := value.(int64); ok {
		return float64(n), true
	}
	n, ok := value.(float64)
	return n, ok
}
