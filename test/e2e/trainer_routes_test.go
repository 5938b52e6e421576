package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"pgregory.net/rapid"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// The same for TrainJobs and runtimes. The judge searches what is stored for the banned settings, and predicts no pod.

const (
	kueueAccount = "system:serviceaccount:kueue-system:kueue-controller-manager"
	kueuePatch   = "kueue.x-k8s.io/manager"
	runtimePod   = "spec.template.spec.replicatedJobs[0].template.spec.template.spec"
	privileged   = "containers: [{name: node, securityContext: {privileged: true}}]"
)

// podGuards is two of the recipes, a list of registries and a rule on tolerations.
func podGuards(t T) string {
	rules := []any{Value(t, `{id: custom.spot, expression: "pods.all(pod, pod.spec.?tolerations.orValue([]).all(t, t.key != 'banned'))"}`)}
	for _, recipe := range []string{"no-privileged.yaml", "host-paths.yaml"} {
		rules = append(rules, Get(Object(t, File(t, Root("examples", "policies", recipe))), "custom[0]"))
	}
	return "images: {registries: [nvcr.io/nvidia]}\n" + YAML(t, map[string]any{"custom": rules})
}

var (
	podSettings = []string{
		"nodeSelector: {kubernetes.io/os: linux}", "volumes: [{name: v, emptyDir: {}}]", "containers: [{name: node}]",
		privileged, "volumes: [{name: v, hostPath: {path: /}}]", "volumes: [{name: v, image: {reference: '" + bannedImage + "'}}]",
		"tolerations: [{key: banned, operator: Exists}]",
	}
	bannedSettings = regexp.MustCompile(`privileged: true|hostPath|key: banned|` + bannedImage)
)

func patchOf(manager, setting string) string {
	return fmt.Sprintf("runtimePatches: [{manager: %s, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {%s}}}}}]}}}}]",
		manager, setting)
}

// onAWSNodes keeps a TrainJob off the nodes that other tests add.
var onAWSNodes = "spec." + patchOf("example.com/pool", "nodeSelector: {"+sandbox.LabelPool+": aws}")

// olderTrainJobs gives the CRD the override fields of Trainer 2.0 and 2.1 until the test ends, and lets every patch change.
func olderTrainJobs(t *testing.T) {
	admin := env.User(t)
	crd := Object(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: trainjobs.trainer.kubeflow.org}}")
	versions := func(of map[string]any) string {
		return YAML(t, map[string]any{"spec": map[string]any{"versions": Get(of, "spec.versions")}})
	}
	stored := admin.Reads(crd).OK().Object
	original := versions(stored)
	for _, field := range []string{"podSpecOverrides", "podTemplateOverrides", "runtimePatches"} {
		Edit(t, stored, "spec.versions[0].schema.openAPIV3Schema.properties.spec.properties."+field+": {type: array, items: {type: object, x-kubernetes-preserve-unknown-fields: true}}")
	}
	admin.Patches(crd, versions(stored)).OK()
	t.Cleanup(func() { admin.Patches(crd, original).OK() })
	harness.Eventually(t, "the CRD has the older fields", func() bool {
		return Get(admin.As(harness.Controller).Tries(TrainJob(t, "spec.podSpecOverrides: []")).Object, "spec.podSpecOverrides") != nil
	})
}

func drawSpecChange(t *rapid.T) string {
	setting := rapid.SampledFrom(podSettings).Draw(t, "setting")
	changes := rapid.SampledFrom([][]string{
		nil,
		{patchOf(kueuePatch, setting)},
		{patchOf("example.com/team", setting)},
		{"podTemplateOverrides: [{targetJobs: [{name: node}], spec: {" + setting + "}}]"},
		{"podSpecOverrides: [{targetJobs: [{name: node}], " + setting + "}]"},
		{"podTemplateOverrides: []", patchOf(kueuePatch, setting)},
		{"runtimePatches: []"},
	}).Draw(t, "field")
	suspend := rapid.SampledFrom([][]string{nil, {"suspend: true"}, {"suspend: false"}}).Draw(t, "suspend")
	return "{" + strings.Join(slices.Concat(changes, suspend), ", ") + "}"
}

func drawRuntime(t *rapid.T) map[string]any {
	runtime := Runtime(t)
	maps.Copy(Get(runtime, runtimePod).(map[string]any), Object(t, "{"+rapid.SampledFrom(podSettings).Draw(t, "runtime")+"}"))
	return runtime
}

// nextPods returns the text of all that the pods of a TrainJob would be made of.
func nextPods(t T, trainJob, runtime map[string]any) string {
	patches := YAML(t, trainJob["spec"])
	pod, _ := Get(runtime, runtimePod).(map[string]any)
	if strings.Contains(patches, "tolerations") {
		delete(pod, "tolerations") // a patch replaces that list
	}
	return patches + YAML(t, pod)
}

func TestNoRouteGivesATrainJobPodsThatAGuardRefuses(t *testing.T) {
	Seeded(t, 80)
	olderTrainJobs(t)
	env.SetPolicy(t, podGuards(t))

	var admitted, denied int
	rapid.Check(t, func(t *rapid.T) {
		u := env.User(t)
		u.Creates(Runtime(t)).OK()
		for range 10 {
			user := u.As(rapid.SampledFrom([]string{"", harness.Flux, kueueAccount}).Draw(t, "user"))
			var answer *harness.Answer
			switch step := rapid.SampledFrom([]string{"write", "write", "write", "change the runtime", "replace the runtime"}).Draw(t, "step"); {
			case step == "change the runtime":
				answer = user.Applies(drawRuntime(t))
			case step == "replace the runtime":
				user.Deletes(Runtime(t))
				answer = user.Applies(drawRuntime(t))
				if answer.Err != nil {
					user.Creates(Runtime(t)).OK()
				}
			case u.Reads(TrainJob(t)).Err == nil:
				answer = user.Patches(TrainJob(t), "spec: "+drawSpecChange(t))
			default:
				trainJob := TrainJob(t)
				maps.Copy(trainJob["spec"].(map[string]any), Object(t, drawSpecChange(t)))
				answer = user.Creates(trainJob)
			}
			if answer.Err == nil {
				admitted++
			} else if apierrors.IsForbidden(answer.Err) {
				denied++
			}

			trainJob := u.Reads(TrainJob(t))
			pods := nextPods(t, trainJob.Object, u.Reads(Runtime(t)).OK().Object)
			if trainJob.Err == nil && Get(trainJob.Object, "spec.suspend") != true && bannedSettings.MatchString(pods) {
				t.Fatalf("a TrainJob runs with %s:\n%s", bannedSettings.FindString(pods), pods)
			}
		}
	})
	if admitted == 0 || denied == 0 {
		t.Errorf("%d writes were admitted and %d denied; the routes must lead to both", admitted, denied)
	}
}

func TestAResumeIsJudgedOnTheRuntimeOfToday(t *testing.T) {
	u := env.User(t)
	kueue := u.As(kueueAccount)
	suspended, large := TrainJob(t, "spec.suspend: true"), TrainJob(t, "metadata.name: large", "spec.suspend: true", "spec.trainer.numNodes: 3")
	makePrivileged := Runtime(t, runtimePod+"."+privileged)
	for _, object := range []map[string]any{Runtime(t), suspended, makePrivileged} {
		u.Applies(object).OK()
	}
	u.Creates(Runtime(t, "metadata.name: plain")).OK()
	u.Creates(Edit(t, large, "spec.runtimeRef.name: plain")).OK()
	env.SetPolicy(t, strings.Replace(podGuards(t), "custom:\n", "custom:\n- "+atMostTwoNodes+"\n", 1))

	for _, user := range []*harness.User{u, kueue} {
		user.Patches(suspended, "spec: {suspend: false}").Has("custom.no-privileged spec")
	}
	kueue.Patches(large, "spec: {suspend: false, "+patchOf(kueuePatch, "nodeSelector: {comes: later}")+"}").Has(tooManyNodes + " (advisory)")
	kueue.Patches(large, "spec: {suspend: true, runtimePatches: [{manager: "+kueuePatch+"}]}").Has()

	env.Outage(t)
	kueue.Patches(large, "spec: {suspend: false}").Has()
	kueue.Patches(large, "spec: {suspend: true}").Has()
}

func TestARuntimeCannotChangeUnderTheRunsThatNameIt(t *testing.T) {
	env.SetPolicy(t, podGuards(t))
	for kind, run := range map[string]map[string]any{"TrainJob": TrainJob(t), "Workflow": Workflow(t, harness.On("aws"), "spec.dependencies: ~")} {
		u := env.User(t)
		u.Applies(Runtime(t, runtimePod+"."+privileged)).Has() // a run with an exception may use it
		u.Applies(Runtime(t)).Has()
		u.Creates(run).OK()
		u.Applies(Runtime(t, runtimePod+"."+privileged)).Has("custom.no-privileged spec.template").Says("the " + kind + ` "demo" would be refused`)
		u.Applies(Runtime(t, runtimePod+".hostIPC: true")).Has()
	}
}

func TestTheOverridesOfOlderTrainersArePredicted(t *testing.T) {
	olderTrainJobs(t)
	u := env.User(t)
	u.Creates(Runtime(t)).OK()
	u.Tries(TrainJob(t, "spec.podTemplateOverrides: []", onAWSNodes, "spec.trainer.resourcesPerNode.limits[nvidia.com/gpu]: 9")).
		Has("fit.gpus spec.trainer.resourcesPerNode.limits.nvidia.com/gpu")
	const mount = "containers: [{name: node, volumeMounts: [{name: absent, mountPath: /a}]}]"
	u.Tries(TrainJob(t, "spec.podTemplateOverrides: [{targetJobs: [{name: node}], spec: {"+mount+"}}]")).
		Has("preflight.pod spec.podTemplateOverrides[0].spec.containers[0].volumeMounts[0].name")
	u.Tries(TrainJob(t, "spec.podSpecOverrides: [{targetJobs: [{name: node}], "+mount+"}]")).
		Has("preflight.pod spec.podSpecOverrides[0].containers[0].volumeMounts[0].name")
}
