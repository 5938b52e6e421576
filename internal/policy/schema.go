package policy

import (
	"encoding/json"

	"github.com/gantry-admission/gantry/internal/rule"
)

// JSONSchema describes the policy file for editors.
func JSONSchema(known rule.Set) ([]byte, error) {
	type schema = map[string]any
	closed := func(properties schema, required ...string) schema {
		s := schema{"type": "object", "additionalProperties": false, "properties": properties}
		if required != nil {
			s["required"] = required
		}
		return s
	}
	list := func(items schema) schema { return schema{"type": "array", "items": items} }
	text := schema{"type": "string"}
	names := list(schema{"type": "string", "pattern": `^[^*]*\*?$`})
	rules := schema{"$ref": "#/definitions/rules"}
	byRule := schema{}
	for _, key := range ruleKeys(known) {
		byRule[key] = schema{"$ref": "#/definitions/action"}
	}

	root := closed(schema{
		"apiVersion": schema{"const": APIVersion},
		"kind":       schema{"const": "Policy"},
		"metadata":   schema{"type": "object"},
		"rules":      rules,
		"images":     closed(schema{"registries": list(text)}),
		"resolve":    closed(schema{"default": schema{"enum": modeNames}, "gitops": schema{"enum": modeNames}}),
		"gitops":     closed(schema{"users": names}),
		"preflight":  closed(schema{"kinds": list(schema{"type": "string", "pattern": kindName.String()})}),
		"exempt":     closed(schema{"users": names, "groups": names}),
		"scopes": list(closed(schema{"rules": rules, "namespaceSelector": closed(schema{
			"matchLabels": schema{"type": "object", "additionalProperties": text},
			"matchExpressions": list(closed(schema{
				"key": text, "operator": schema{"enum": []string{"In", "NotIn", "Exists", "DoesNotExist"}}, "values": list(text),
			}, "key", "operator")),
		})}, "namespaceSelector")),
	}, "apiVersion", "kind")
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "Gantry policy"
	// YAML 1.1 reads a bare off as false.
	root["definitions"] = schema{"rules": closed(byRule), "action": schema{"anyOf": []schema{{"enum": actionNames}, {"const": false}}}}
	return json.MarshalIndent(root, "", "  ")
}
