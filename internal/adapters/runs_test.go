package adapters_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

const runtimePod = "spec.template.spec.replicatedJobs[0].template.spec.template.spec"

func TestTheImageRulesCoverEveryImageThatAUserChooses(t *testing.T) {
	const elsewhere = "spec.overrides: [{when: {platform: {equals: oci}}, %s}]"
	for name, c := range map[string]struct {
		object map[string]any
		// held is a runtime in the cluster.
		held map[string]any
		want string
	}{
		"a WorkloadRun's":      {object: WorkloadRun(t, "spec.image: busybox:1"), want: "spec.image"},
		"the same, over MPI":   {object: WorkloadRun(t, "spec.image: busybox:1", "spec.framework: {mpi: {binary: a, mpirunPath: b}}"), want: "spec.image"},
		"its init container's": {object: WorkloadRun(t, "spec.initContainers: [{name: fetch, image: busybox:1}]"), want: "spec.initContainers[0].image"},
		"its image volume":     {object: WorkloadRun(t, "spec.volumes: [{name: tools, image: {reference: busybox:1}}]"), want: "spec.volumes[0].image.reference"},
		"its override's, for other nodes": {
			object: WorkloadRun(t, fmt.Sprintf(elsewhere, Trainer("{image: busybox:1}"))), want: "spec.overrides[0].jobTemplate.spec.workload.trainJob.trainer.image",
		},
		"its patch's, for other nodes": {
			object: WorkloadRun(t, fmt.Sprintf(elsewhere, "jobTemplatePatch: [{op: replace, path: /spec/workload/trainJob/trainer/image, value: busybox:1}]")),
			want:   "spec.overrides[0].jobTemplatePatch[0].value",
		},
		"a Certification's":        {object: Certification(t, "spec.image: busybox:1"), want: "spec.image"},
		"its category's":           {object: Certification(t, "spec.categories[0].options.image: busybox:1"), want: "spec.categories[0].options.image"},
		"a TrainJob's":             {object: TrainJob(t, "spec.trainer.image: busybox:1"), held: Runtime(t), want: "spec.trainer.image"},
		"a sidecar of its runtime": {object: TrainJob(t), held: Runtime(t, runtimePod+".containers[1]: {name: log, image: busybox:1}"), want: "spec.runtimeRef.name"},
		"a runtime's":              {object: Runtime(t, runtimePod+".containers[0].image: busybox:1"), want: runtimePod + ".containers[0].image"},
		"a cluster runtime's": {
			object: Runtime(t, "kind: ClusterTrainingRuntime", runtimePod+".containers[0].image: busybox:1"), want: runtimePod + ".containers[0].image",
		},
	} {
		t.Run(name, func(t *testing.T) {
			on := offline.OnAWS(t)
			if c.held != nil {
				on = offline.OnAWS(t, Edit(t, c.held, "metadata.namespace: team"))
			}
			Equal(t, "rulings", []string{"image.registry " + c.want}, offline.Validate(t, offline.Engine(t, on, offline.OnlyNVIDIA), workload.Request{Object: c.object}))
		})
	}
}

func TestAFaultOfItsOwnHidesNoImageOfAWorkloadRun(t *testing.T) {
	run := WorkloadRun(t, "spec.image: busybox:1", "spec.volumes: [{name: dshm, emptyDir: {}}]")
	Equal(t, "rulings", []string{"image.registry spec.image", "run.spec spec.volumes[0].name (advisory)"},
		offline.Validate(t, offline.Engine(t, offline.OnAWS(t), offline.OnlyNVIDIA+"rules: {run.spec: warn}"), workload.Request{Object: run}))
}

func TestAFieldOfANewerReleaseDeniesNoRun(t *testing.T) {
	for _, run := range []map[string]any{
		WorkloadRun(t, "spec.newer: 1", "spec.framework.torch.newer: 1"),
		Certification(t, "spec.gemmFloorTFLOPS: 600", "spec.categories[0].options.gemmFloorTFLOPS: 600"),
	} {
		Equal(t, "rulings", []string(nil), offline.Validate(t, offline.Engine(t, offline.OnAWS(t), ""), workload.Request{Object: run}))
	}
}

func TestWhatCanBeToldOfARuntimeWithoutAJob(t *testing.T) {
	for name, c := range map[string]struct {
		edit string
		want []string
	}{
		"a trainer with no image, which a job may set": {edit: runtimePod + ".containers[0].image: ~"},
		"a sidecar with no image": {
			edit: runtimePod + ".containers[1]: {name: log}", want: []string{"preflight.pod " + runtimePod + ".containers[1].image"},
		},
		"a sidecar that requests more than its limit": {
			edit: runtimePod + ".containers[1]: {name: log, image: a:1, resources: {requests: {cpu: 2}, limits: {cpu: 1}}}",
			want: []string{"preflight.pod " + runtimePod + ".containers[1].resources.requests"},
		},
		"pods that always restart": {edit: runtimePod + ".restartPolicy: Always", want: []string{"preflight.pod " + runtimePod + ".restartPolicy"}},
		"a job that waits for one that there is not": {
			edit: "spec.template.spec.replicatedJobs[0].dependsOn: [{name: gone, status: Ready}]",
			want: []string{"preflight.jobset spec.template.spec.replicatedJobs[0].dependsOn[0].name"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			Equal(t, "rulings", c.want, offline.Validate(t, offline.Engine(t, offline.OnAWS(t), ""), workload.Request{Object: Runtime(t, c.edit)}))
		})
	}
}

func TestNoValueOfAnyFieldBreaksARunOrShowsItsSourceRepo(t *testing.T) {
	const repository = "sourceRepo: https://bot:hunter2@git.example.com/megatron"
	e := offline.Engine(t, offline.OnAWS(t, Runtime(t, "metadata.namespace: team")), offline.OnlyNVIDIA)
	for _, run := range []map[string]any{
		Certification(t, "spec."+repository, "spec.gpusPerNode: 8", "spec.thresholds.goodputRatio: value > 1",
			"spec.categories[1]: {domain: training, variant: nemotron5-8b, options: {nodesPerJob: 2, resources: {limits: {cpu: 4}}, "+strings.Replace(repository, ": ", `: "`, 1)+`"}}`),
		WorkloadRun(t, "spec.gpusPerNode: 8", "spec.checkpoint.storageSize: 1Ti", "spec.config.inline.a: b", "spec.gangScheduler.schedulerName: kai-scheduler",
			"spec.networkAttachments: [{network: a, resourceName: example.com/nic}]", "spec.orchestration.repeatCount: 2", "spec.target.nodeSelector.a: b"),
		TrainJob(t, "spec.trainer.resourcesPerNode.limits.cpu: 1"),
		Runtime(t),
	} {
		EveryField(run["spec"], func(replace func(any)) {
			for _, value := range []any{nil, "", int64(0), int64(-1), []any{nil}, map[string]any{}} {
				replace(value)
				verdict, err := e.Validate(t.Context(), workload.Request{Object: run, Namespace: "team"})
				NoError(t, err)
				Equal(t, "it shows the password", false, strings.Contains(fmt.Sprint(verdict), "hunter2"))
			}
		})
	}
}
