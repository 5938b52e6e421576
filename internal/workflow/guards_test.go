package workflow_test

import (
	"context"
	"errors"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

const trainerPointer = "/spec/workload/trainJob/trainer"

var controller = authenticationv1.UserInfo{Username: nvcre.ControllerUser}

// elsewhere returns the edit for an override that does not match the nodes of offline.OnAWS.
func elsewhere(parts string) string {
	return "spec.overrides: [{when: {platform: {equals: gcp}}, " + parts + "}]"
}

func patchElsewhere(operation string) string {
	return elsewhere("jobTemplatePatch: [" + operation + "]")
}

func TestTheGuardsCoverOverridesThatDoNotMatchToday(t *testing.T) {
	const operation = "image.registry spec.overrides[0].jobTemplatePatch[0]"
	for name, c := range map[string]struct {
		edits []string
		want  []string
	}{
		"a sound override draws nothing": {
			edits: []string{elsewhere("dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: team}}], " + Trainer("{image: nvcr.io/nvidia/a}"))},
		},
		"a kind out of scope": {
			edits: []string{elsewhere("dependencies: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: c}}]")},
			want:  []string{"preflight.scope spec.overrides[0].dependencies[0].kind"},
		},
		"another namespace": {
			edits: []string{elsewhere("dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: kube-system}}]")},
			want:  []string{"preflight.scope spec.overrides[0].dependencies[0].metadata.namespace"},
		},
		"another namespace that only today's override takes back": {
			edits: []string{
				"spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: kube-system}}",
				"spec.overrides: [{when: {platform: {equals: aws}}, dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: team}}]}]",
			},
			want: []string{"preflight.scope spec.dependencies[1].metadata.namespace"},
		},
		"an image that only today's override replaces": {
			edits: []string{"$trainer.image: busybox:1", "spec.overrides: [{when: {platform: {equals: aws}}, " + Trainer("{image: nvcr.io/nvidia/a:1}") + "}]"},
			want:  []string{"image.registry $trainer.image"},
		},
		"an image under a capitalised key": {
			edits: []string{elsewhere(Trainer("{Image: busybox:1}"))},
			want:  []string{"image.registry spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.Image"},
		},
		"an init container and an image volume": {
			edits: []string{
				"$pod.initContainers: [{name: a, image: busybox:1}]", "$pod.volumes: [{name: a, image: {reference: busybox:1}}]",
				elsewhere("orchestration: {}"),
			},
			want: []string{"image.registry $pod.initContainers[0].image", "image.registry $pod.volumes[0].image.reference"},
		},
		"an image that a patch sets": {
			edits: []string{patchElsewhere("{op: replace, path: " + trainerPointer + "/image, value: busybox:1}")},
			want:  []string{operation + ".value"},
		},
		"an image within a patch's value": {
			edits: []string{patchElsewhere("{op: add, path: " + trainerPointer + ", value: {image: busybox:1}}")},
			want:  []string{operation + ".value"},
		},
		"an image behind an empty token and an index with a sign": {
			edits: []string{patchElsewhere("{op: add, path: /spec/containers/+0//image, value: busybox:1}")},
			want:  []string{operation + ".value"},
		},
		"a copy onto the image": {
			edits: []string{patchElsewhere("{op: copy, from: " + trainerPointer + "/args/0, path: " + trainerPointer + "/image}")},
			want:  []string{operation},
		},
		"a copy whose pointer has env before its first slash": {
			edits: []string{patchElsewhere("{op: copy, from: " + trainerPointer + "/args/0, path: env" + trainerPointer + "/image}")},
			want:  []string{operation},
		},
		"a move among the arguments draws nothing": {
			edits: []string{patchElsewhere("{op: move, from: " + trainerPointer + "/args/0, path: " + trainerPointer + "/command/0}")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := offline.Validate(t, offline.Engine(t, offline.OnAWS(t), offline.OnlyNVIDIA), workload.Request{Object: Workflow(t, c.edits...)})
			Equal(t, "rulings", c.want, got)
		})
	}
}

// clusterRuntime returns the test Workflow's runtime as one of the cluster's, with edits as for that Workflow.
func clusterRuntime(t T, name string, edits ...string) map[string]any {
	runtime := Get(Workflow(t, edits...), "spec.dependencies[0]").(map[string]any)
	return Edit(t, runtime, "kind: ClusterTrainingRuntime", "metadata.name: "+name)
}

func TestTheGuardsCoverRuntimesInTheCluster(t *testing.T) {
	on := offline.OnAWS(t,
		clusterRuntime(t, "plain", "$pod.containers[0].image: busybox:1"),
		clusterRuntime(t, "sidecar", "$pod.containers[1]: {name: log, image: busybox:1}"),
		Edit(t, clusterRuntime(t, "plain", "$pod.containers[1]: {name: log, image: busybox:1}"), "kind: TrainingRuntime", "metadata.namespace: team"),
	)
	banned := []string{"image.registry $trainJob.runtimeRef.name"}
	for name, c := range map[string]struct {
		edit string
		want []string
	}{
		"an image that the trainer's replaces does not run": {edit: "$trainer.numNodes: 1"},
		"it runs where the trainer has none":                {edit: "$trainer.image: ~", want: banned},
		"a sidecar always runs":                             {edit: "$trainJob.runtimeRef.name: sidecar", want: banned},
		"a runtime of the namespace":                        {edit: "$trainJob.runtimeRef.kind: TrainingRuntime", want: banned},
		"an override that sets another image":               {edit: elsewhere(Trainer("{image: nvcr.io/nvidia/b:1}"))},
		"an override that deletes the image":                {edit: elsewhere(Trainer("{image: null}")), want: banned},
		"an override that replaces the trainer":             {edit: elsewhere(Trainer("{$patch: replace, numNodes: 1}")), want: banned},
		"a patch that removes the image":                    {edit: patchElsewhere("{op: remove, path: " + trainerPointer + "/image}"), want: banned},
		"a patch that moves the image away": {
			edit: patchElsewhere("{op: move, from: " + trainerPointer + "/image, path: " + trainerPointer + "/args/0}"), want: banned,
		},
		"an override that changes the kind": {edit: elsewhere("jobTemplate: {spec: {workload: {trainJob: {runtimeRef: {kind: TrainingRuntime}}}}}"), want: banned},
		"a runtime patch that unmarks the trainer's job": {
			edit: `$trainJob.runtimePatches: [{manager: a.b/c, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [
  {name: node, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: none}}}}]}}}}]`,
			want: []string{"preflight.trainjob $trainJob.runtimeRef (advisory)", banned[0]},
		},
		"an override that names another runtime": {
			edit: patchElsewhere("{op: replace, path: /spec/workload/trainJob/RuntimeRef, value: {name: sidecar}}"),
			want: []string{"image.registry spec.overrides[0].jobTemplatePatch[0].value.name"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			workflow := Workflow(t, "spec.dependencies: ~", "$trainJob.runtimeRef: {name: plain}", c.edit)
			Equal(t, "rulings", c.want, offline.Validate(t, offline.Engine(t, on, offline.OnlyNVIDIA), workload.Request{Object: workflow}))
		})
	}
}

// troubled is a cluster whose nodes and runtimes cannot be read.
type troubled struct {
	*cluster.Offline
	nodesErr error
}

func (c troubled) Fleet(ctx context.Context, target fleet.Target, key string, fresh bool) (*hardware.Fleet, error) {
	if c.nodesErr != nil {
		return nil, c.nodesErr
	}
	return c.Offline.Fleet(ctx, target, key, fresh)
}

func (troubled) Get(context.Context, schema.GroupKind, string, string) (map[string]any, error) {
	return nil, errors.New("connection reset")
}

func TestARuntimeThatCannotBeReadDeniesOnlyWhereItsImagesCould(t *testing.T) {
	req := workload.Request{Object: Workflow(t, "spec.dependencies: ~")}
	const unverified = "preflight.unverified $trainJob.runtimeRef.name"
	on := troubled{Offline: offline.OnAWS(t)}
	Equal(t, "by default", []string{unverified + " (advisory)"}, offline.Validate(t, offline.Engine(t, on, ""), req))
	Equal(t, "with registries", []string{unverified + " (advisory)", unverified}, offline.Validate(t, offline.Engine(t, on, offline.OnlyNVIDIA), req))
}

func TestTheGuardsDenyTheControllerWhateverElseFails(t *testing.T) {
	const banned = "$trainer.image: busybox:1"
	failing := "spec.overrides: [{when: {}, jobTemplatePatch: [{op: remove, path: /spec/gone}]}]"
	for name, c := range map[string]struct {
		on    cluster.View
		edits []string
		want  []string
	}{
		"a predicted fault only warns": {
			on: offline.OnAWS(t), edits: []string{"$job.checkpoint.pvcName: gone"},
			want: []string{"workflow.resolved $job.checkpoint.pvcName (advisory)"},
		},
		"an override fails today": {
			on: offline.OnAWS(t), edits: []string{banned, failing},
			want: []string{"image.registry $trainer.image", "workflow.override spec.overrides[0].jobTemplatePatch[0] (advisory)"},
		},
		"the nodes cannot be read": {
			on: troubled{Offline: offline.OnAWS(t), nodesErr: errors.New("no route")}, edits: []string{banned},
			want: []string{"image.registry $trainer.image"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := offline.Validate(t, offline.Engine(t, c.on, offline.OnlyNVIDIA), workload.Request{Object: Workflow(t, c.edits...), User: controller})
			Equal(t, "rulings", c.want, got)
		})
	}
}

func TestOnlyAnUnchangedSpecPassesWhileBeingDeleted(t *testing.T) {
	const deleting = `metadata.deletionTimestamp: "2026-01-01T00:00:00Z"`
	e := offline.Engine(t, offline.OnAWS(t), offline.OnlyNVIDIA)
	old := Template(t, deleting, "spec.image: nvcr.io/nvidia/a:1", "metadata.finalizers: [a]")
	Equal(t, "the last finalizer goes", []string{}, offline.Validate(t, e, workload.Request{Old: old, Object: Template(t, deleting, "spec.image: nvcr.io/nvidia/a:1")}))
	Equal(t, "a banned image comes", []string{"image.registry spec.image"},
		offline.Validate(t, e, workload.Request{Old: old, Object: Template(t, deleting, "spec.image: busybox:1", "spec.version: 1.3.0")}))
}
