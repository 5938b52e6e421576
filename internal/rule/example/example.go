// Package example has a failing and a fixed example of every rule, for `gantry
// rules` and docs/rules.md. A test applies each to a real cluster.
package example

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/pkg/finding"
)

//go:embed examples.yaml
var examples []byte

// Example is a change to a sound object of a kind. Each line reads "path: value".
type Example struct {
	Kind string `json:"kind"`
	// Given describes the cluster, where that matters.
	Given string `json:"given,omitempty"`
	// Policy is needed for the example to fail.
	Policy string `json:"policy,omitempty"`
	// Stored, if set, is the object that the example updates.
	Stored []string `json:"stored,omitempty"`
	// Deletes says that the example deletes the object.
	Deletes bool     `json:"deletes,omitempty"`
	Fails   []string `json:"fails"`
	Fixed   []string `json:"fixed"`
}

// ByRule returns the examples.
var ByRule = sync.OnceValue(func() (all map[finding.Rule]Example) {
	if err := yaml.UnmarshalStrict(examples, &all); err != nil {
		panic(err) // the file is embedded
	}
	return all
})

// Legend explains how examples are written.
const Legend = "An example sets fields of an otherwise sound object, and `~` removes one. `$job` is `spec.jobTemplate.spec`, `$trainJob` its " +
	"`workload.trainJob`, and `$trainer` that one's `trainer`. `$pod` is the pod spec of the torch runtime in `spec.dependencies[0]`."

// String returns the example as commented YAML.
func (e Example) String() string {
	var b strings.Builder
	section := func(title string, lines ...string) {
		if len(lines) > 0 && lines[0] != "" {
			fmt.Fprintf(&b, "# %s\n%s\n", title, strings.Join(lines, "\n"))
		}
	}
	if e.Given != "" {
		fmt.Fprintf(&b, "# Given %s.\n", e.Given)
	}
	section("With the policy:", e.Policy)
	section("The stored "+e.Kind+":", e.Stored...)
	if e.Deletes {
		section("Deleting this "+e.Kind+" fails:", e.Fails...)
	} else {
		section("This "+e.Kind+" fails:", e.Fails...)
	}
	section("Fixed:", e.Fixed...)
	return b.String()
}

// Manual returns docs/rules.md.
func Manual() string {
	var b strings.Builder
	b.WriteString("# Rules\n\n<!-- Generated from internal/rule by `make generate`. -->\n\n" +
		"[policy.md](policy.md) explains the actions, and how to change them. `gantry rules ID` prints the same as this page.\n\n" +
		"| Rule | Default | Finds |\n|---|---|---|\n")
	for _, info := range finding.Rules() {
		fmt.Fprintf(&b, "| [`%s`](#%s) | `%s` | %s |\n", info.Rule, strings.ReplaceAll(string(info.Rule), ".", ""), info.Default, info.Finds)
	}
	b.WriteString("\n## Examples\n\n" + Legend + "\n")
	for _, info := range finding.Rules() {
		fmt.Fprintf(&b, "\n### %s\n\n%s.\n\n```yaml\n%s```\n", info.Rule, info.Finds, ByRule()[info.Rule])
	}
	return b.String()
}
