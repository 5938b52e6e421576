package e2e

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/sandbox"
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
func drawManifest(t *rapid.T) map[string]any {
	w := Workflow(t, harness.On("aws"))
	var overrides []string
	choose := func(name string, choices ...[]string) {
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

func TestHistoryDoesNotMatter(t *testing.T) {
	setDefault(t, "rapid.seed", "1")
	setDefault(t, "rapid.checks", "6")
	setDefault(t, "rapid.nofailfile", "true")
	for name, applier := range appliers {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			u, elsewhere := env.User(t), env.User(t)
			u.MustKubectl(drawManifest(t), fromStdin(applier.create)...)
			for step := range 4 {
				manifest := drawManifest(t)
				if rapid.IntRange(0, 3).Draw(t, "all overrides removed") == 0 {
					manifest = Workflow(t, harness.On("aws"), "$trainer.numNodes: 2", "$trainer.env: [{name: A, value: a}, {name: B, value: b}]")
				}
				if edit := rapid.SampledFrom([]string{"", "labels", "annotations", "finalizers"}).Draw(t, "edit"); edit == "finalizers" {
					u.Patches(manifest, fmt.Sprintf("metadata: {finalizers: [example.com/f%d]}", step)).OK()
				} else if edit != "" {
					u.Patches(manifest, fmt.Sprintf("metadata: {%s: {step: s%d}}", edit, step)).OK()
				}
				u.MustKubectl(manifest, fromStdin(applier.update)...)

				fresh := Object(t, withoutWarnings(elsewhere.MustKubectl(manifest, fromStdin(applier.create, "--dry-run=server", "-o", "yaml")...)))
				stored := u.Reads(manifest).OK().Object
				Equal(t, "the spec", fresh["spec"], stored["spec"])
				Equal(t, "the render annotations", stamps(fresh), stamps(stored))
			}
		}))
	}
}

func withoutWarnings(output string) string { return output[strings.Index(output, "apiVersion: "):] }

func TestApplyingAgainChangesNothingEvenOnOtherNodes(t *testing.T) {
	ctx := context.Background()
	pool := sandbox.Pool{Name: "moving", Platform: "aws", Architecture: "h100", Nodes: 2, GPUs: 8}
	NoError(t, env.AddPool(ctx, pool))
	manifests := []map[string]any{adaptive(t, harness.On(pool.Name)), adaptive(t, harness.On(pool.Name), "metadata.name: kept", mode+": annotate")}
	users := map[string]*harness.User{}
	for name, applier := range appliers {
		users[name] = env.User(t)
		for _, manifest := range manifests {
			users[name].MustKubectl(manifest, fromStdin(applier.create)...)
		}
	}
	applyAgain := func() {
		before := dryRuns(t)
		for name, applier := range appliers {
			for _, manifest := range manifests {
				u := users[name]
				u.MustKubectl(manifest, fromStdin(applier.update)...)
				u.Reads(manifest).Is("metadata.generation", "1").Is(platform, "aws")
				if name != "replace" {
					Equal(t, name+" diff", "", u.MustKubectl(manifest, fromStdin([]string{"diff"}, applier.create[1:]...)...))
				}
			}
		}
		Equal(t, "dry-runs", before, dryRuns(t))
	}
	applyAgain()

	NoError(t, env.Client.DeleteAllOf(ctx, &corev1.Node{}, client.MatchingLabels{sandbox.LabelPool: pool.Name}))
	pool.Platform = "gcp"
	NoError(t, env.AddPool(ctx, pool))
	probe := env.User(t)
	harness.Eventually(t, "the new nodes are seen", func() bool { return Get(probe.Tries(manifests[0]).Object, platform) == "gcp" })
	applyAgain()
}

func TestANewTargetDetectsAgain(t *testing.T) {
	u := env.User(t)
	w := Workflow(t, harness.On("aws"), "spec.overrides: [{when: {platform: {equals: gcp}}, orchestration: {iterations: 5}}]")
	u.Applies(w).Has().Is("spec.orchestration.iterations", "1")
	u.Applies(Edit(t, w, harness.On("gcp"))).Has().Is("spec.orchestration.iterations", "5").Is(platform, "gcp")
	u.Applies(Edit(t, w, forced+": oci")).Has().Is("spec.orchestration.iterations", "1").Is(platform, "oci").Is(applied, "null")
}

func TestUpdatesThatNeedANewWorkflowAreFrozen(t *testing.T) {
	u := env.User(t)
	u.Applies(adaptive(t)).Has()
	u.Applies(adaptive(t, harness.On("gcp"))).Has("workflow.frozen $trainer.args").Says("create it anew")
	u.Applies(adaptive(t, "spec.overrides: ~")).Has("workflow.frozen $trainer.args")
	u.Applies(adaptive(t, "$job.goodputMeasurement.logProfileRef: a")).Has("workflow.frozen $job.goodputMeasurement")
	u.Applies(adaptive(t, mode+": annotate")).Has("workflow.frozen " + mode)
	u.Applies(adaptive(t, harness.On("none"))).Has("workflow.frozen spec.overrides").Says("no node matches")
	u.Applies(adaptive(t, mode+": inline")).Has().Is("metadata.generation", "1")

	// An edit carries no manifest, so it is the CRD that answers.
	u.Patches(adaptive(t), "spec: {jobTemplate: {spec: {workload: {trainJob: {trainer: {numNodes: 3}}}}}}").Says("workload is immutable")
}

func TestEditsAreKept(t *testing.T) {
	u := env.User(t)
	w := adaptive(t)
	stored := Get(u.Applies(w).Has().Object, record)
	check := func(a *harness.Answer) {
		Equal(t, "the record", stored, Get(a.Is("$trainer.args", "[base, efa]").Object, record))
	}
	check(u.Patches(w, "spec: {orchestration: {iterations: 7}}").Has().Is("spec.orchestration.iterations", "7"))
	check(u.Patches(w, "metadata: {annotations: {gantry.admission/record: null}}").Has())
	check(u.Patches(w, "metadata: {annotations: {gantry.admission/record: forged}}").Has())
	check(u.Patches(w, "metadata: {annotations: {gantry.admission/platform: gcp}}").Has("workflow.left-unresolved " + forced + " (advisory)"))
	check(u.Patches(w, "spec: {overrides: [{when: {}, orchestration: {iterations: 2}}]}").Has("workflow.left-unresolved spec.overrides (advisory)"))
}

func TestARestoredBackupTakesItsManifestAgain(t *testing.T) {
	for name, applier := range appliers {
		u, restored := env.User(t), env.User(t)
		u.MustKubectl(adaptive(t), fromStdin(applier.create)...)
		backup := Edit(t, u.Reads(adaptive(t)).OK().Object, "metadata.resourceVersion: ~", "metadata.uid: ~", "metadata.managedFields: ~")
		Equal(t, name+": the record", Get(backup, record), Get(restored.Creates(backup).Has().Object, record))
		restored.MustKubectl(adaptive(t), fromStdin(applier.update)...)
		restored.Reads(backup).Is("$trainer.args", "[base, efa]").Is("metadata.generation", "1")
	}
}

func TestARecordDecidesNoVerdict(t *testing.T) {
	u := env.User(t)
	stolen := Edit(t, u.Tries(adaptive(t)).Has().Object, "metadata.uid: ~", "metadata.managedFields: ~", "$trainer.numNodes: ~")
	u.Tries(stolen).Has("workflow.resolved $trainer.numNodes")
	for _, text := range []string{"damaged", `'{"version":2}'`, `'{"version":1,"mode":"inline","changed":["x"],"spec":"y"}'`} {
		u.Tries(adaptive(t, record+": "+text)).Has().Is("$trainer.args", "[base, efa]")
	}
}

func TestNullsSurviveClientSideApplyOnlyInline(t *testing.T) {
	u := env.User(t)
	w := Workflow(t, harness.On("aws"), "$trainer.args: [a]", "spec.overrides: [{when: {platform: {equals: aws}}, "+Trainer("{args: null}")+"}]")
	u.MustKubectl(w, "apply", "-f", "-")
	u.Reads(w).Is("$trainer.args", "null")
	Contains(t, u.MustKubectl(Edit(t, w, "metadata.name: kept", mode+": annotate"), "apply", "-f", "-"), "nulls that client-side apply removed")
}
