package trainjob

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
)

// The tests write their TrainJob at "job", to show that nothing depends on a Workflow.

// holding is a cluster with one runtime, or none.
type holding map[string]any

func (holding) IsRemote() bool { return false }

func (holding) List(context.Context, schema.GroupKind, string) ([]map[string]any, error) {
	return nil, nil
}

func (h holding) Get(context.Context, schema.GroupKind, string, string) (map[string]any, error) {
	if h == nil {
		return nil, errors.New("not found")
	}
	return h, nil
}

// parts returns the TrainJob of the test Workflow, and its runtime.
func parts(t T, edits ...string) (written Written, runtime map[string]any) {
	w := Workflow(t, edits...)
	return Written{Spec: Get(w, "$trainJob").(map[string]any), Name: "demo", Path: field.NewPath("job"), NamePath: field.NewPath("name")}, Get(w, "spec.dependencies[0]").(map[string]any)
}

// withOwnRuntime has the runtime beside the TrainJob, at "runtime".
func withOwnRuntime(t *testing.T, edits ...string) *Run {
	written, runtime := parts(t, edits...)
	written.Dependencies = []workload.Object{{Sent: &unstructured.Unstructured{Object: runtime}, Locate: workload.At(field.NewPath("runtime"))}}
	return newRun(written, findRuntime(t.Context(), holding(nil), written))
}

const (
	runtimePod = "runtime.spec.template.spec.replicatedJobs[0].template.spec.template.spec"
	patchedJob = "job.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0]"
	patchedPod = patchedJob + ".template.spec.template.spec"
)

func patching(job, podSpec string) string {
	return "$trainJob.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: " + job + ", template: {spec: {template: {spec: " + podSpec + "}}}}]}}}}]"
}

var layered = []string{
	"$pod.containers[0]: {name: node, image: old, env: [{name: A, value: runtime}, {name: B}], resources: {limits: {cpu: '4', memory: 1Gi}}}",
	"spec.dependencies[0].spec.mlPolicy: {}",
	patching("node", "{nodeSelector: {a: b}, containers: [{name: node, volumeMounts: [{name: v, mountPath: /v}]}]}"),
	"$trainer: {image: new, env: [{name: A, value: trainer}], resourcesPerNode: {requests: {cpu: '2'}}}",
}

func TestAPodIsItsRuntimeItsPatchesAndItsTrainer(t *testing.T) {
	r := withOwnRuntime(t, layered...)
	NoError(t, r.Unreadable)
	Equal(t, "the pod", Object(t, `spec: {nodeSelector: {a: b}, containers: [{
  name: node, image: new, env: [{name: A, value: trainer}, {name: B}], volumeMounts: [{name: v, mountPath: /v}],
  resources: {limits: {cpu: "4", memory: 1Gi}, requests: {cpu: "2"}}}]}`), r.Pods[0].Template)
}

func TestAFieldOfAPodIsTracedToWhereItIsWritten(t *testing.T) {
	pod := withOwnRuntime(t, layered...).Pods[0]
	for podField, want := range map[string]string{
		"spec.containers[0].image":                     "job.trainer.image",
		"spec.containers[0].env[0].value":              "job.trainer.env[0].value",
		"spec.containers[0].resources.requests.cpu":    "job.trainer.resourcesPerNode.requests.cpu",
		"spec.containers[0].env[1].name":               runtimePod + ".containers[0].env[1].name",
		"spec.nodeSelector":                            patchedPod + ".nodeSelector",
		"spec.containers[0].volumeMounts[0].mountPath": patchedPod + ".containers[0].volumeMounts[0].mountPath",
	} {
		path, _ := pod.Locate(podField)
		Equal(t, podField, want, path.String())
	}
}

func TestARuntimeOfTheClusterIsPointedAtByItsReference(t *testing.T) {
	written, runtime := parts(t, "$pod.schedulerName: numa")
	r := newRun(written, findRuntime(t.Context(), holding(runtime), written))
	path, inManifest := r.Pods[0].Locate("spec.schedulerName")
	Equal(t, "looked up, the place, and in the manifest", []any{true, "job.runtimeRef", false}, []any{r.Runtime.LookedUp, path.String(), inManifest})
}

func TestWithoutItsRuntimeARunHasOnlyTheTrainersSettings(t *testing.T) {
	written, _ := parts(t)
	r := newRun(written, findRuntime(t.Context(), holding(nil), written))
	Equal(t, "the answer", "not found", fmt.Sprint(r.Runtime.Err))
	Equal(t, "the pod", Object(t, `spec: {containers: [{name: node, image: "nvcr.io/nvidia/pytorch:25.06"}]}`), r.Pods[0].Template)
}

func TestWhatTrainerRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		edits []string
		want  string
	}{
		"a sound run":                     {},
		"several replicas of the trainer": {edits: []string{"$jobs[0].replicas: 2"}, want: "runtime.spec.template.spec.replicatedJobs[0].replicas"},
		"no container called node":        {edits: []string{"$pod.containers[0].name: main"}, want: runtimePod + ".containers"},
		"a reserved variable of torch":    {edits: []string{"$trainer.env: [{name: PET_NNODES}]"}, want: "job.trainer.env[0].name"},
		"an initializer with no job":      {edits: []string{"$trainJob.initializer.model: {}"}, want: "job.initializer.model"},
		"a patch of the trainer's env": {
			edits: []string{patching("node", "{containers: [{name: node, env: [{name: A}]}]}")}, want: patchedPod + ".containers[0].env",
		},
		"a patch of another job warns":  {edits: []string{patching("nod", "{}")}, want: patchedJob + ".name (advisory)"},
		"TorchTune on an unknown model": {edits: []string{"$trainer.command: [tune, run]"}, want: "job.runtimeRef.name"},
		"variables for a missing container": {
			edits: []string{"spec.dependencies[0].spec.mlPolicy.torch.envInjection.targets: [{jobName: node, containerNames: [node, log]}]"},
			want:  "runtime.spec.mlPolicy.torch.envInjection.targets[0].containerNames[1]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := withOwnRuntime(t, c.edits...)
			NoError(t, r.Unreadable)
			got := strings.Join(Places(slices.Concat(r.checkRuntime(), r.checkTrainJob())), ", ")
			Equal(t, "findings", c.want, strings.TrimPrefix(got, "preflight.trainjob "))
		})
	}
}

func TestARunThatIsTooLargeToFollow(t *testing.T) {
	many := func(n int, item string) string { return "[" + strings.Repeat(item+", ", n) + "]" }
	trainers := many(100,
		"{name: node, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, spec: {template: {spec: {containers: [{name: node}]}}}}}")
	for want, edits := range map[string][]string{
		"101 replicated jobs": {"$jobs: " + many(101, "{name: a}")},
		"its pods have more":  {"$jobs: " + trainers, "$trainer.args: " + many(3000, "a")},
		"merge lists":         {"$pod.volumes: " + many(2001, "{name: a}"), patching("node", "{volumes: [{name: b}]}")},
	} {
		t.Run(want, func(t *testing.T) {
			var limit limitError
			Equal(t, "it is a limit", true, errors.As(withOwnRuntime(t, edits...).Unreadable, &limit))
			Contains(t, string(limit), want)
		})
	}
}

func TestTheImagesThatARuntimeBrings(t *testing.T) {
	_, runtime := parts(t, "$pod.containers: [{name: node, image: main}, {name: log, image: sidecar}]")
	Equal(t, "by itself", []string{"main", "sidecar"}, imagesOfRuntime(runtime, false))
	Equal(t, "under a trainer's image", []string{"sidecar"}, imagesOfRuntime(runtime, true))
}
