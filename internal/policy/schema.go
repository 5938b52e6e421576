package policy

import (
	"encoding/json"
	"slices"
)

type jsonSchema = map[string]any

func closed(properties jsonSchema, required ...string) jsonSchema {
	s := jsonSchema{"type": "object", "additionalProperties": false, "properties": properties}
	if required != nil {
		s["required"] = required
	}
	return s
}

func listOf(items jsonSchema) jsonSchema { return jsonSchema{"type": "array", "items": items} }

func matching(pattern string) jsonSchema { return jsonSchema{"type": "string", "pattern": pattern} }

// withOneOf asks for at least one of some keys.
func withOneOf(s jsonSchema, keys ...string) jsonSchema {
	var choices []jsonSchema
	for _, key := range keys {
		choices = append(choices, jsonSchema{"required": []string{key}})
	}
	s["anyOf"] = choices
	return s
}

// JSONSchema describes the policy file for editors.
func JSONSchema(terms Terms) ([]byte, error) {
	text, name := jsonSchema{"type": "string"}, matching(`^[^*]*\*?$`)
	rules := jsonSchema{"$ref": "#/definitions/rules"}
	action := jsonSchema{"$ref": "#/definitions/action"}
	var kindNames []string
	for _, kind := range terms.Kinds {
		kindNames = slices.Compact(append(kindNames, kind.Name, kind.QualifiedName()))
	}
	kind := jsonSchema{"enum": kindNames}
	ruleKey := jsonSchema{"anyOf": []jsonSchema{{"enum": ruleKeys(terms.Rules)}, matching(customID.String())}}
	selector := closed(jsonSchema{
		"matchLabels": jsonSchema{"type": "object", "additionalProperties": text},
		"matchExpressions": listOf(closed(jsonSchema{
			"key": text, "operator": jsonSchema{"enum": []string{"In", "NotIn", "Exists", "DoesNotExist"}}, "values": listOf(text),
		}, "key", "operator")),
	})
	signers := withOneOf(closed(jsonSchema{
		"images": listOf(text), "publicKeys": listOf(text), "repository": text,
		"keyless": withOneOf(closed(jsonSchema{"issuer": text, "subject": text, "subjectRegExp": text}, "issuer"), "subject", "subjectRegExp"),
	}, "images"), "publicKeys", "keyless")

	root := closed(jsonSchema{
		"apiVersion": jsonSchema{"const": APIVersion},
		"kind":       jsonSchema{"const": "Policy"},
		"metadata":   jsonSchema{"type": "object"},
		"enforce":    listOf(matching(namespacePattern.String())),
		"rules":      rules,
		"images":     closed(jsonSchema{"registries": listOf(text), "signatures": listOf(signers), "trustedRoot": text}),
		"resolve":    closed(jsonSchema{"default": jsonSchema{"enum": modeNames}, "gitops": jsonSchema{"enum": modeNames}}),
		"gitops":     closed(jsonSchema{"users": listOf(name)}),
		"controller": closed(jsonSchema{"users": listOf(name)}),
		"preflight":  closed(jsonSchema{"kinds": listOf(matching(kindName.String()))}),
		"exempt":     closed(jsonSchema{"users": listOf(name), "groups": listOf(name)}),
		"capacity": closed(jsonSchema{"pools": listOf(closed(jsonSchema{
			"name": text, "maxNodes": jsonSchema{"type": "integer", "minimum": 0},
			"labels":      jsonSchema{"type": "object", "additionalProperties": text},
			"taints":      listOf(closed(jsonSchema{"key": text, "value": text, "effect": jsonSchema{"enum": taintEffects}}, "key", "effect")),
			"allocatable": jsonSchema{"type": "object", "additionalProperties": jsonSchema{"type": []string{"string", "number"}}},
		}, "name", "maxNodes", "allocatable"))}, "pools"),
		"scopes": listOf(withOneOf(closed(jsonSchema{
			"namespaceSelector": selector, "namespaces": listOf(name), "rules": rules, "images": closed(jsonSchema{"registries": listOf(text)}),
		}), "namespaceSelector", "namespaces")),
		"custom": listOf(closed(jsonSchema{
			"id": matching(customID.String()), "kinds": listOf(kind), "expression": text,
			"message": text, "messageExpression": text, "path": matching(fieldPath.String()), "action": action, "owner": text,
		}, "id", "expression")),
		"exceptions": listOf(withOneOf(closed(jsonSchema{
			"rules": listOf(ruleKey), "kind": kind, "namespace": name, "name": name, "reason": text, "expires": matching(`^\d{4}-\d\d-\d\d(T.+)?$`),
		}, "rules", "reason"), "namespace", "name")),
	}, "apiVersion", "kind")
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["title"] = "Gantry policy"

	byRule := jsonSchema{}
	for _, key := range ruleKeys(terms.Rules) {
		byRule[key] = action
	}
	actionsByRule := closed(byRule)
	actionsByRule["patternProperties"] = jsonSchema{customID.String(): action}
	// YAML 1.1 reads a bare off as false.
	root["definitions"] = jsonSchema{"rules": actionsByRule, "action": jsonSchema{"anyOf": []jsonSchema{{"enum": actionNames}, {"const": false}}}}
	return json.MarshalIndent(root, "", "  ")
}
