package start

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/check/repo"
	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const (
	trainJobGPUs = "spec.trainer.resourcesPerNode.limits.nvidia.com/gpu"
	karpenter    = "metadata.labels[karpenter.sh/nodepool]: gpu"
	threePods    = "$trainer.numNodes: 3"
)

var cpuOnly = []string{"status.allocatable[nvidia.com/gpu]: ~"}

// buildTrainJob takes the scene's Workflow apart. Its dependencies come to exist, and its pods select the scene's nodes.
func (s scene) buildTrainJob(t *testing.T) *stage {
	st := s.build(t)
	workflow, controller := st.manifest, st.As(harness.Controller)
	for i := range Get(workflow, "$jobs").([]any) {
		Set(workflow, fmt.Sprintf("$jobs[%d].template.spec.template.spec.nodeSelector[example.com/pool]", i), st.Namespace)
	}
	for _, dependency := range Get(workflow, "spec.dependencies").([]any) {
		controller.Creates(dependency.(map[string]any)).OK()
		st.given = append(st.given, st.Own(dependency.(map[string]any)).Object)
	}
	st.manifest = TrainJob(t)
	Set(st.manifest, "spec", Get(workflow, "$trainJob"))
	Set(st.manifest, "metadata", Get(workflow, "metadata"))
	Set(st.manifest, "metadata.labels", Get(workflow, "$job.workloadMetadata.labels"))
	st.awaitRuntime()
	return st
}

func (st *stage) awaitRuntime() {
	harness.Eventually(st.t, "Trainer and Kueue have seen the runtime", func() bool {
		return !strings.Contains(fmt.Sprint(st.As(harness.Controller).Tries(st.manifest).Err), "not found")
	})
}

func (tr trial) runAsTrainJob(t *testing.T) {
	st, want := tr.buildTrainJob(t), tr.wanted()
	t.Log(st.expect(want...).Says(tr.says...))
	tr.checkOffline(st, want)
	obstacle := cluster.PlayTrainJob(t, st.manifest)
	Equal(t, "it starts", tr.obstacle == "", obstacle == "")
	Contains(t, obstacle, tr.obstacle)
}

func TestATrainJobMayUseAnyNode(t *testing.T) {
	t.Parallel()
	controlPlane := with(cpuOnly, label("node-role.kubernetes.io/control-plane", ""),
		"spec.taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]")
	for name, tr := range map[string]trial{
		"more pods than nodes, which share them": {scene: scene{edits: []string{gpus(4), "$trainer.numNodes: 4"}}},
		"too many pods, beside nodes that have no GPUs": {
			scene: scene{nodes: [][]string{cpuOnly, controlPlane, nil, nil}, edits: []string{threePods}},
			want:  "fit.gpus spec.trainer.numNodes", says: []string{"3 pods", "room for 2"}, obstacle: "Insufficient nvidia.com/gpu",
		},
		"too many pods that need no GPU, beside the control plane": {
			scene: scene{nodes: [][]string{controlPlane, cpuOnly}, edits: []string{"$trainer.resourcesPerNode: {limits: {cpu: 64}}"}},
			want:  "fit.resources spec.trainer.numNodes", says: []string{"room for 1"}, obstacle: "Insufficient cpu",
			offline: "fit.resources spec.trainer.resourcesPerNode.limits.cpu (advisory)",
		},
		"a taint on the nodes that have GPUs": {
			scene: scene{nodes: [][]string{cpuOnly, {tainted}, {tainted}}},
			want:  "fit.placement spec.runtimePatches", says: []string{"dedicated=research"}, obstacle: "untolerated taint", warnsOffline: true,
		},
		"a request in the runtime": {
			scene: scene{edits: []string{"$trainer.resourcesPerNode: ~", container + ".resources.limits.memory: 2Ti"}},
			want:  "fit.resources spec.runtimeRef", says: []string{`in the TrainingRuntime "rt"`}, obstacle: "Insufficient memory",
		},
		"no node with a misspelt resource": {
			scene: scene{nodes: [][]string{cpuOnly, nil}, edits: []string{"$trainer.resourcesPerNode.limits: {nvidia.com/gpus: 1}"}},
			want:  "fit.resources " + trainJobGPUs + "s", says: []string{`did you mean "nvidia.com/gpu"`}, obstacle: "Insufficient nvidia.com/gpus",
		},
		"no node with its label": {
			scene: scene{edits: []string{"$pod.nodeSelector: {network: infiniband}"}},
			want:  "fit.placement spec.runtimeRef", obstacle: "didn't match",
		},
		"a name that is too long for its pods": {
			scene: scene{edits: []string{"metadata.name: " + strings.Repeat("a", 50)}},
			want:  "preflight.jobset metadata.name", obstacle: "will exceed 63 characters",
		},
	} {
		runParallel(t, name, tr.runAsTrainJob)
	}
}

// The signs that nodes may come hold for the whole cluster, so these take turns.
func TestATrainJobMayWaitForNodes(t *testing.T) {
	for name, tr := range map[string]trial{
		"no node with GPUs yet": {
			scene: scene{nodes: [][]string{cpuOnly}},
			want:  "fit.gpus " + trainJobGPUs + " (advisory)", obstacle: "Insufficient nvidia.com/gpu",
		},
		"too many pods, on nodes of Karpenter's": {
			scene: scene{nodes: each(2, karpenter), edits: []string{threePods}},
			want:  "fit.gpus " + trainJobGPUs + " (advisory)", says: []string{"Karpenter", "capacity.pools"}, obstacle: "Insufficient nvidia.com/gpu",
		},
		"too much for the quota, which no autoscaler raises": {
			scene: scene{nodes: each(2, karpenter), given: []string{quota("{hard: {requests.nvidia.com/gpu: 8}}")}},
			want:  "fit.quota spec.trainer.numNodes", obstacle: "exceeded quota",
		},
	} {
		t.Run(name, tr.runAsTrainJob)
	}
}

func TestTheClusterAutoscalersStatusSoftensADenial(t *testing.T) {
	st := scene{edits: []string{threePods}}.buildTrainJob(t)
	st.expect("fit.gpus spec.trainer.numNodes")

	status := []string{"--namespace", "kube-system", "configmap", "cluster-autoscaler-status"}
	st.MustKubectl(nil, append([]string{"create"}, status...)...)
	t.Cleanup(func() { st.MustKubectl(nil, append([]string{"delete"}, status...)...) })
	softened := "fit.gpus " + trainJobGPUs + " (advisory)"
	st.expect(softened)
	st.checkAgrees([]string{softened})
}

func TestTrainersOwnRuntimesAreNotDenied(t *testing.T) {
	folder := filepath.Join(harness.ModuleDir(Root("test", "stack"), "github.com/kubeflow/trainer/v2"), "manifests", "base", "runtimes")
	documents, err := repo.Documents(repo.Input{Paths: []string{folder}})
	NoError(t, err)
	documents = slices.DeleteFunc(documents, func(d manifest.Document) bool { return d.Kind() != "ClusterTrainingRuntime" })
	Equal(t, "runtimes", 9, len(documents))

	for _, d := range documents {
		name := Get(d.Object(), "metadata.name")
		t.Run(fmt.Sprint(name), func(t *testing.T) {
			st := scene{given: []string{"{apiVersion: v1, kind: ServiceAccount, metadata: {name: kubeflow-trainer-cache-initializer}}"}}.surroundings(t)
			onlyOfTags := func(found []finding.Finding) bool {
				return !slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Rule != finding.ImageMutableTag })
			}
			created := st.Creates(d.Object()).OK()
			t.Cleanup(func() { NoError(t, cluster.Client.Delete(context.Background(), st.Own(d.Object()))) })
			Equal(t, "the runtime is only warned of its tags: "+created.String(), true, onlyOfTags(created.Findings()))

			size := 2
			if strings.HasPrefix(fmt.Sprint(name), "torchtune") {
				size = 1 // its pods share one ReadWriteOnce claim
			}
			st.manifest = TrainJob(t, fmt.Sprintf("spec: {runtimeRef: {name: %s}, trainer: {numNodes: %d, resourcesPerNode: {limits: {nvidia.com/gpu: 2}}}}",
				name, size))
			st.awaitRuntime()
			answer := st.ask().OK()
			Equal(t, "the TrainJob is too: "+answer.String(), true, onlyOfTags(answer.Findings()))

			found, _ := st.Checks(st.manifest, d.File, "--nodes-file", Write(t, st.NodesFile()))
			Equal(t, fmt.Sprint("and in check: ", found), true, onlyOfTags(found))
		})
	}
}

func reviewsOfRuns(t *testing.T) float64 {
	return harness.Metric(t, "gantry_decisions_total", "validate-run")
}

func TestWhatAWorkflowBringsIsNotJudgedAgain(t *testing.T) {
	st := scene{given: queue(16, ""), edits: []string{inQueue}}.build(t)
	before := reviewsOfRuns(t)
	st.expect()
	found, _ := st.Checks(st.manifest, "--dry-run")
	Equal(t, "what the command's dry-runs find", []string(nil), Places(found))
	Equal(t, "obstacle", "", cluster.Play(t, st.manifest).Obstacle)
	Equal(t, "reviews, after Gantry's dry-runs, the controller's creates and Kueue's updates", before, reviewsOfRuns(t))
}

func TestAnUpdateCannotBringInAnImage(t *testing.T) {
	st := scene{edits: []string{"$trainJob.suspend: true"}}.buildTrainJob(t)
	cluster.SetPolicy(t, "images: {registries: [nvcr.io/nvidia]}")
	const waits = "fit.busy spec.suspend (advisory)"
	st.expect(waits)
	st.Creates(st.manifest).Has(waits)
	t.Cleanup(func() { NoError(t, cluster.Client.Delete(context.Background(), st.Own(st.manifest))) })

	const volume = "spec.runtimePatches[0].trainingRuntimeSpec.template.spec.replicatedJobs[0].template.spec.template.spec.volumes[0]"
	for _, manager := range []string{"example.com/team", "kueue.x-k8s.io/manager"} {
		answer := st.Patches(st.manifest, `spec: {runtimePatches: [{manager: `+manager+`, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [
  {name: node, template: {spec: {template: {spec: {volumes: [{name: tools, image: {reference: "busybox:1.37"}}]}}}}}]}}}}]}`)
		Equal(t, "the patch of "+manager+" is denied", true, slices.Contains(Places(answer.Findings()), "image.registry "+volume+".image.reference"))
	}

	runtime := st.Reads(Runtime(t)).OK().Object
	const pod = "spec.template.spec.replicatedJobs[0].template.spec.template.spec"
	Edit(t, runtime, pod+`.containers[0].image: "busybox:1.37"`)
	st.Patches(runtime, YAML(t, map[string]any{"spec": runtime["spec"]})).Has("image.registry " + pod + ".containers[0].image")
}
