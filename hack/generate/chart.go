package main

import (
	"encoding/json"
	"errors"
	"os"
)

// fillPolicyValues makes the schema of the chart's policy value that of the policy file, so that Helm refuses a misspelt rule.
func fillPolicyValues(file string, policySchema []byte) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var values, policy map[string]any
	if err := errors.Join(json.Unmarshal(text, &values), json.Unmarshal(policySchema, &policy)); err != nil {
		return err
	}
	keys := policy["properties"].(map[string]any)
	for _, writtenByChart := range []string{"apiVersion", "kind", "metadata"} {
		delete(keys, writtenByChart)
	}
	values["definitions"] = policy["definitions"]
	values["properties"].(map[string]any)["policy"] = map[string]any{
		"$comment": "This and the definitions are written by make generate.", "type": "object", "additionalProperties": false, "properties": keys,
	}
	text, err = json.MarshalIndent(values, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
