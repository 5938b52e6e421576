package testkit

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// onAWS targets the sandbox's pool of that name.
const onAWS = "spec.orchestration.target.nodeSelector[example.com/pool]: aws"

// setDefault sets a flag of rapid's, unless the command line has.
func setDefault(t *testing.T, name, value string) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		NoError(t, f.Value.Set(value))
	}
}

// Seeded runs a property a few times, unless rapid's flags ask for more.
func Seeded(t *testing.T, checks int) {
	setDefault(t, "rapid.seed", "1")
	setDefault(t, "rapid.checks", strconv.Itoa(checks))
	setDefault(t, "rapid.shrinktime", "5s")
	setDefault(t, "rapid.nofailfile", "true")
}

// DrawManifest draws a Workflow for a series of applies, which sometimes has no overrides at all.
func DrawManifest(t *rapid.T, sameBase bool) map[string]any {
	if rapid.IntRange(0, 3).Draw(t, "all overrides removed") == 0 {
		return Workflow(t, onAWS, "$trainer.numNodes: 2", "$trainer.env: [{name: A, value: a}, {name: B, value: b}]")
	}
	return drawOverridden(t, sameBase)
}

// drawOverridden draws Workflows that differ in every way, except that their
// workload, which the CRD holds fixed, resolves to the same.
// With sameBase it is also written the same, as the annotate mode needs.
func drawOverridden(t *rapid.T, sameBase bool) map[string]any {
	w := Workflow(t, onAWS)
	var overrides []string
	choose := func(name string, choices ...[]string) {
		if sameBase && slices.Contains([]string{"env", "size", "nulls"}, name) {
			choices = choices[:1]
		}
		for _, part := range rapid.SampledFrom(choices).Draw(t, name) {
			if strings.HasPrefix(part, "$") || strings.HasPrefix(part, "spec.") {
				Edit(t, w, part)
			} else {
				overrides = append(overrides, "{when: {platform: {equals: aws}}, "+part+"}")
			}
		}
	}
	const env, configMap = "[{name: A, value: a}, {name: B, value: b}]", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: "
	choose("env",
		[]string{"$trainer.env: " + env},
		[]string{"$trainer.env: [{name: A, value: a}]", "jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/env/-, value: {name: B, value: b}}]"},
		[]string{"$trainer.env: [{name: C}]", Trainer("{env: " + env + "}")},
		[]string{Trainer("{env: " + env + "}")})
	choose("size", []string{"$trainer.numNodes: 2"}, []string{Trainer("{numNodes: 2}")}, []string{"$trainer.numNodes: 2", Trainer("{numNodes: 2}")})
	choose("nulls", nil, []string{"$trainer.numProcPerNode: 4", Trainer("{numProcPerNode: null}")})
	choose("iterations", nil, []string{"spec.orchestration.iterations: 3"}, []string{"orchestration: {iterations: 3}"}, []string{"spec.orchestration.iterations: 2", "orchestration: {iterations: 3}"})
	choose("defaults", nil, []string{"orchestration: {diagnose: {}}"}, []string{"spec.orchestration.diagnose: {minGroupSize: 4}", "orchestration: {diagnose: {}}"})
	choose("execution", nil, []string{"spec.orchestration.execution: {}"}, []string{"spec.orchestration.execution: {timeoutPerJob: 1h}"},
		[]string{"spec.orchestration.execution: {}", "orchestration: {execution: {maxConcurrent: 2}}"},
		[]string{"spec.orchestration.execution: {timeoutPerJob: 1h}", "orchestration: {execution: {maxConcurrent: 2}}"},
		[]string{"orchestration: {execution: {maxConcurrent: 2}}"})
	choose("thresholds", nil, []string{`$job.thresholds: {a: "1"}`}, []string{`jobTemplate: {spec: {thresholds: {b: "2"}}}`},
		[]string{`$job.thresholds: {a: "1"}`, `jobTemplate: {spec: {thresholds: {b: "2"}}}`},
		[]string{`$job.thresholds: {a: "1"}`, `jobTemplate: {spec: {thresholds: {a: null}}}`})
	choose("dependencies", nil, []string{"dependencies: [" + configMap + "{a: b}}]"},
		[]string{"spec.dependencies[1]: " + configMap + "{a: b, c: d}}", "dependencies: [" + configMap + "{a: null, e: f}}]"})
	if overrides != nil {
		Edit(t, w, "spec.overrides: ["+strings.Join(overrides, ", ")+"]")
	}
	return w
}

// Stamps returns the render annotations of a Workflow.
func Stamps(object map[string]any) map[string]any {
	found := map[string]any{}
	for key, value := range Get(object, "metadata.annotations").(map[string]any) {
		if strings.HasPrefix(key, "nvcrectl.") {
			found[key] = value
		}
	}
	return found
}
