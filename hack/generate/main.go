// Command generate writes what follows from the table of kinds, below the folder that it is given.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
)

func main() {
	if err := generate(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func generate(root string) error {
	schema, err := policy.JSONSchema(adapters.Terms())
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(root, "docs/policy.schema.json"), append(schema, '\n'), 0o644),
		os.WriteFile(filepath.Join(root, "docs/rules.md"), []byte(rule.Manual(adapters.Rules())), 0o644),
		describeCRDs(root),
		fillPolicyValues(filepath.Join(root, "charts/gantry/values.schema.json"), schema),
		fillSections(filepath.Join(root, "config/webhook/mutating.yaml"), ""),
		fillSections(filepath.Join(root, "config/webhook/validating.yaml"), ""),
		fillSections(filepath.Join(root, "config/rbac/cluster.yaml"), ""),
		fillSections(filepath.Join(root, "config/with-trainer/webhook.yaml"), adapters.WithTrainer),
		fillSections(filepath.Join(root, "config/with-trainer/rbac.yaml"), adapters.WithTrainer),
		fillSections(filepath.Join(root, "config/with-workloads/rbac.yaml"), adapters.WithWorkloads),
		writeWorkloadWebhooks(filepath.Join(root, "config/with-workloads/webhooks.yaml")),
	)
}
