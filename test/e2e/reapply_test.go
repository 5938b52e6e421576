package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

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
		t.Run(name, func(t *testing.T) {
			u, restored := env.User(t), env.User(t)
			u.MustKubectl(adaptive(t), fromStdin(applier.create)...)
			backup := Edit(t, u.Reads(adaptive(t)).OK().Object, "metadata.resourceVersion: ~", "metadata.uid: ~", "metadata.managedFields: ~")
			Equal(t, "the record", Get(backup, record), Get(restored.Creates(backup).Has().Object, record))
			restored.MustKubectl(adaptive(t), fromStdin(applier.update)...)
			restored.Reads(backup).Is("$trainer.args", "[base, efa]").Is("metadata.generation", "1")
		})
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
	output := u.MustKubectl(Edit(t, w, "metadata.name: kept", mode+": annotate"), "apply", "-f", "-")
	isLost := !strings.Contains(YAML(t, Get(u.Reads(w).Object, "spec.overrides")), "args: null")
	Equal(t, "kubectl has dropped the null", !harness.IsKubernetes130(), isLost)
	Equal(t, "Gantry warns of that", isLost, strings.Contains(output, "nulls that client-side apply removed"))
}

func TestKubectlDiffShowsWhatAnApplyWouldStore(t *testing.T) {
	const withNull = "spec.overrides[2]: {when: {platform: {equals: aws}}, jobTemplate: {spec: {workload: {trainJob: {trainer: {numProcPerNode: null}}}}}}"
	const sized = "spec.overrides[3]: {when: {platform: {equals: aws}}, orchestration: {iterations: 3}, jobTemplate: {spec: {workload: {trainJob: {trainer: {command: [run]}}}}}}"
	manifest := func(edits ...string) map[string]any {
		return Edit(t, adaptive(t, "$trainer.numProcPerNode: 4", withNull, sized), edits...)
	}
	for name, c := range map[string]struct {
		edits        []string
		shows, hides string
	}{
		"an override that does not match is edited": {edits: []string{"spec.overrides[1].orchestration.iterations: 9"}, hides: "iterations"},
		"one that matches is edited":                {edits: []string{"spec.overrides[3].orchestration.iterations: 4"}, shows: "+    iterations: 4"},
		"a part of one is removed":                  {edits: []string{"spec.overrides[3].orchestration: ~"}, shows: "+    iterations: 1"},
		"the one with a null is edited":             {edits: []string{"spec.overrides[2].orchestration.diagnose: {}"}, shows: "+    diagnose:", hides: "numProcPerNode"},
		"a value moves from an override to the base": {
			edits: []string{"spec.overrides[3].jobTemplate: ~", "$trainer.command: [run]"}, shows: "kubectl diff does not say", hides: "- run",
		},
		"the workload changes": {edits: []string{"$trainer.args: [other]"}, shows: "[workflow.frozen]"},
	} {
		t.Run(name, func(t *testing.T) {
			u := env.User(t)
			u.MustKubectl(manifest(), "apply", "-f", "-")
			output, _ := u.Kubectl(manifest(c.edits...), "diff", "-f", "-")
			Contains(t, output, c.shows)
			Equal(t, "it fails: "+output, c.shows == "[workflow.frozen]", strings.Contains(strings.ToLower(output), "error"))
			Equal(t, "it shows too much: "+output, false, c.hides != "" && regexp.MustCompile(`(?m)^[-+] +`+c.hides).MatchString(output))
		})
	}
}

func TestKubectlDiffShowsTheRemovalOfAllOverrides(t *testing.T) {
	u := env.User(t)
	w := Workflow(t, harness.On("aws"), "spec.overrides: [{when: {platform: {equals: aws}}, orchestration: {diagnose: {}}}]")
	u.MustKubectl(w, "apply", "-f", "-")
	output, _ := u.Kubectl(Edit(t, w, "spec.overrides: ~"), "diff", "-f", "-")
	Contains(t, output, "-    diagnose:")
}

func TestAnotherManagersFieldOutlivesAnApply(t *testing.T) {
	const part = "{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Workflow, metadata: {name: demo}, spec: {orchestration: {execution: {%s}}}}"
	w := adaptive(t, "spec.overrides[0].orchestration.execution.timeoutPerJob: 1h")
	for _, applier := range []string{"client-side", "server-side"} {
		u := env.User(t)
		apply := fromStdin(appliers[applier].update)
		applyAsB := func(fields string) {
			u.Applies(Object(t, fmt.Sprintf(part, fields)), client.FieldOwner("b")).Has()
		}
		u.MustKubectl(w, apply...)
		applyAsB("maxConcurrent: 2")
		Equal(t, "warnings", false, strings.Contains(u.MustKubectl(w, apply...), "Warning"))
		u.Reads(w).Is("spec.orchestration.execution", "{maxConcurrent: 2, retryFailedGroups: 0, timeoutPerJob: 1h0m0s}").Is("metadata.generation", "2")

		applyAsB("timeoutPerJob: 2h")
		Contains(t, u.MustKubectl(w, apply...), `spec.orchestration.execution.timeoutPerJob: stays as the manager "b" set it`)
		u.Reads(w).Is("spec.orchestration.execution", "{maxConcurrent: 0, retryFailedGroups: 0, timeoutPerJob: 2h}")
	}
}
