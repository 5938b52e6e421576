// Command gendocs writes the generated pages into the folder that it is given.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/rule/example"
)

func main() {
	schema, err := policy.JSONSchema(rule.Builtin)
	if err == nil {
		err = errors.Join(
			os.WriteFile(filepath.Join(os.Args[1], "policy.schema.json"), append(schema, '\n'), 0o644),
			os.WriteFile(filepath.Join(os.Args[1], "rules.md"), []byte(example.Manual()), 0o644),
		)
	}
	if err != nil {
		log.Fatal(err)
	}
}
