// Package policyfile reads a policy about the built-in rules from disk.
package policyfile

import (
	"fmt"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
)

// Load reads a policy file. The empty name gives the default policy.
func Load(name string, rules rule.Set) (*policy.Policy, error) {
	if name == "" {
		return policy.Default(rules), nil
	}
	documents, err := manifest.ReadFile(name, nil)
	if err != nil {
		return nil, err
	}
	if len(documents) != 1 {
		message := fmt.Sprintf("has %d documents; a policy is one, which starts with apiVersion: %s", len(documents), policy.APIVersion)
		return nil, &manifest.Error{File: name, Message: message}
	}
	return policy.Parse(documents[0], rules)
}
