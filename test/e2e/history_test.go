package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/crd"

	"pgregory.net/rapid"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var appliers = map[string]struct{ create, update []string }{
	"client-side": {[]string{"apply"}, []string{"apply"}},
	"server-side": {[]string{"apply", "--server-side"}, []string{"apply", "--server-side", "--force-conflicts"}},
	"replace":     {[]string{"create"}, []string{"replace"}},
}

func fromStdin(args []string, more ...string) []string {
	return append(append([]string{"-f", "-"}, args...), more...)
}

// drawManifest draws Workflows that differ in every way, except that their
// workload, which the CRD holds fixed, resolves to the same.
// With sameBase it is also written the same, as the annotate mode needs.
func drawManifest(t *rapid.T, sameBase bool) map[string]any {
	w := Workflow(t, harness.On("aws"))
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

func stamps(object map[string]any) map[string]any {
	found := map[string]any{}
	for key, value := range Get(object, "metadata.annotations").(map[string]any) {
		if strings.HasPrefix(key, "nvcrectl.") {
			found[key] = value
		}
	}
	return found
}

// setDefault sets a flag of rapid's, unless the command line has.
func setDefault(t *testing.T, name, value string) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		NoError(t, f.Value.Set(value))
	}
}

// seeded runs a property a few times, unless rapid's flags ask for more.
func seeded(t *testing.T, checks int) {
	setDefault(t, "rapid.seed", "1")
	setDefault(t, "rapid.checks", strconv.Itoa(checks))
	setDefault(t, "rapid.shrinktime", "5s")
	setDefault(t, "rapid.nofailfile", "true")
}

// drawNext draws the next manifest of a series, which sometimes has no overrides at all.
func drawNext(t *rapid.T, sameBase bool) map[string]any {
	if rapid.IntRange(0, 3).Draw(t, "all overrides removed") == 0 {
		return Workflow(t, harness.On("aws"), "$trainer.numNodes: 2", "$trainer.env: [{name: A, value: a}, {name: B, value: b}]")
	}
	return drawManifest(t, sameBase)
}

// drawEdit patches the metadata, or applies a field as a second manager. It returns that field as an edit, or "".
func drawEdit(t *rapid.T, u *harness.User, step int) (foreign string) {
	w := Workflow(t)
	switch edit := rapid.SampledFrom([]string{"", "labels", "annotations", "finalizers", "a second manager"}).Draw(t, "edit"); edit {
	case "finalizers":
		u.Patches(w, fmt.Sprintf("metadata: {finalizers: [example.com/f%d]}", step)).OK()
	case "labels", "annotations":
		u.Patches(w, fmt.Sprintf("metadata: {%s: {step: s%d}}", edit, step)).OK()
	case "a second manager":
		foreign = fmt.Sprint("spec.orchestration.execution.retryFailedGroups: ", step+1)
		u.Applies(Edit(t, w, "spec: ~", foreign), client.FieldOwner("second")).OK()
	}
	return foreign
}

func TestHistoryDoesNotMatter(t *testing.T) {
	seeded(t, 6)
	for name, applier := range appliers {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			u, elsewhere := env.User(t), env.User(t)
			manifest := drawManifest(t, false)
			u.MustKubectl(manifest, fromStdin(applier.create)...)
			foreign := ""
			for step := range 4 {
				const execution = "spec.orchestration.execution"
				hadExecution := Get(manifest, execution) != nil
				manifest = drawNext(t, false)
				foreign = cmp.Or(drawEdit(t, u, step), foreign)
				if name == "replace" || name == "client-side" && hadExecution && Get(manifest, execution) == nil {
					foreign = "" // kubectl itself removes it
				}
				u.MustKubectl(manifest, fromStdin(applier.update)...)

				fresh := Object(t, withoutWarnings(elsewhere.MustKubectl(manifest, fromStdin(applier.create, "--dry-run=server", "-o", "yaml")...)))
				if foreign != "" {
					crd.Workflow().Default(Edit(t, fresh, foreign))
				}
				stored := u.Reads(manifest).OK().Object
				Equal(t, "the spec", fresh["spec"], stored["spec"])
				Equal(t, "the render annotations", stamps(fresh), stamps(stored))
			}
		}))
	}
}

func withoutWarnings(output string) string { return output[strings.Index(output, "apiVersion: "):] }
