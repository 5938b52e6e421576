package main

import (
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// fillPolicyValues makes the schema of the chart's policy value that of the policy file, so that Helm refuses a misspelt rule, or kind.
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
	var workloadKinds []string
	for _, kind := range adapters.Terms().Kinds {
		if kind.HasOwnSpec {
			workloadKinds = slices.Compact(append(workloadKinds, kind.Name, kind.QualifiedName()))
		}
	}
	untyped.Child(values, "properties", "workloads", "properties", "kinds")["items"] = map[string]any{"enum": workloadKinds}
	text, err = json.MarshalIndent(values, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
