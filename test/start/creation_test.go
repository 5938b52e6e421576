package start

import (
	"strings"
	"testing"
)

func TestWhatStopsTheWorkflowController(t *testing.T) {
	runTrials(t, map[string]trial{
		"no node has the GPUs": {
			scene: scene{edits: []string{gpus(16)}},
			want:  "fit.gpus " + gpuLimit, says: []string{"16 GPUs", "each of the 2 target nodes has 8"}, obstacle: "PartitionError",
		},
		"the largest request counts, though no pod gets it": {
			scene: scene{nodes: each(2, allocatable("nvidia.com/gpu", "4")), edits: []string{gpus(4), container + ".resources.limits[nvidia.com/gpu]: 8"}},
			want:  "fit.gpus " + container + ".resources.limits.nvidia.com/gpu", obstacle: "PartitionError",
		},
		"too few nodes remain": {
			scene: scene{nodes: [][]string{nil, {allocatable("nvidia.com/gpu", "7")}}},
			want:  "fit.node-count $trainer.numNodes (advisory)", says: []string{"-1"}, obstacle: "PartitionError",
		},
		"a node is left out": {
			scene: scene{nodes: [][]string{nil, nil, {allocatable("nvidia.com/gpu", "7")}}},
			want:  "fit.node-count spec.orchestration.target (advisory)", says: []string{"INCOMPLETE"},
		},
		"a node lacks the topology label": {
			scene: scene{nodes: [][]string{{label("rack", "a")}, nil}, edits: []string{"spec.orchestration.topology.topologyKey: rack"}},
			want:  "fit.placement spec.orchestration.topology.topologyKey", obstacle: "PartitionError",
		},
		"Unpinned ignores the topology label": {
			scene: scene{edits: []string{unpinned, "spec.orchestration.topology.topologyKey: rack"}},
		},
		"the name does not fit in a label": {
			scene: scene{edits: []string{"metadata.name: " + strings.Repeat("a", 64)}},
			want:  "workflow.resolved metadata.name", obstacle: "no more than 63",
		},
		"a policy requires the controller's label": {
			scene: scene{given: policy("managed", "{apiGroups: [nvcre.nvidia.com, trainer.kubeflow.org], resources: [jobs, trainjobs]",
				"object.metadata.labels['app.kubernetes.io/managed-by'] == 'nvcre'")},
		},
		// The controller reads these only after the run.
		"a threshold has an unknown key": {
			scene: scene{edits: []string{`$job.thresholds: {avgTflopsPerGPU: "value > 300"}`}},
			want:  "workflow.thresholds $job.thresholds[avgTflopsPerGPU] (advisory)", says: []string{"avgTFLOPsPerGPU"},
		},
		"nothing measures a threshold": {
			scene: scene{edits: []string{`spec.validation.performance.thresholds.thresholds: {busBandwidthGBps: "value > 300"}`}},
			want:  "workflow.thresholds spec.validation.performance.thresholds.thresholds[busBandwidthGBps] (advisory)", says: []string{"bandwidthMeasurement"},
		},
	})
}

func TestWhatStopsTheJobSetAndItsJobs(t *testing.T) {
	const jobSet = "spec.dependencies[0].spec.template.spec"
	const failFast = "$jobs[0].template.spec.podFailurePolicy.rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]"
	runTrials(t, map[string]trial{
		"an initializer runs first": {scene: scene{downloads: true}},
		"a pod's name is too long": {
			scene: scene{downloads: true, edits: []string{"metadata.name: nightly-llama-finetune"}},
			want:  "preflight.jobset metadata.name", says: []string{"65 characters"}, obstacle: "too long",
		},
		"a pod's name just fits": {scene: scene{downloads: true, edits: []string{"metadata.name: " + strings.Repeat("a", 20)}}},
		"dependsOn names no job": {
			scene: scene{edits: with(mpi(8), "$jobs[1].dependsOn: [{name: nodes, status: Ready}]")},
			want:  "preflight.jobset $jobs[1].dependsOn[0].name", says: []string{`"node"`}, obstacle: "cannot depend on",
		},
		"successPolicy names no job": {
			scene: scene{edits: []string{jobSet + ".successPolicy: {operator: All, targetReplicatedJobs: [launcher]}"}},
			want:  "preflight.jobset " + jobSet + ".successPolicy.targetReplicatedJobs[0]", obstacle: "invalid replicatedJob name",
		},
		"a fault that only JobSet's webhook knows": {
			scene: scene{edits: []string{jobSet + ".coordinator: {replicatedJob: node, podIndex: 5}"}},
			want:  "preflight.jobset " + jobSet, says: []string{"coordinator"}, obstacle: "coordinator", onlyLive: true,
		},
		"podFailurePolicy beside the default restartPolicy": {
			scene: scene{edits: []string{failFast}},
			want:  "preflight.jobset $pod.restartPolicy", obstacle: "restartPolicy",
		},
		"podFailurePolicy beside Never": {scene: scene{edits: []string{failFast, "$pod.restartPolicy: Never"}}},
		"a fault that only the Job's validation knows": {
			scene: scene{edits: []string{"$jobs[0].template.spec.backoffLimit: -1"}},
			want:  "preflight.jobset $jobs[0].template.spec.backoffLimit", obstacle: "backoffLimit", onlyLive: true,
		},
		"a mount has no volume": {
			scene: scene{edits: []string{usesData}},
			want:  "preflight.pod " + container + ".volumeMounts[0].name", obstacle: "Not found", onlyLive: true,
		},
		"exclusive placement admits the first pod first": {
			scene: scene{
				nodes: each(2, label("rack", "OWN")),
				edits: []string{"spec.dependencies[0].spec.template.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]: rack"},
			},
		},
	})
}

func TestTrainersSettings(t *testing.T) {
	const settings = "preflight.trainjob $trainer.resourcesPerNode (advisory)"
	runTrials(t, map[string]trial{
		"2.3 merges a request and a limit that differ": {
			scene: scene{edits: []string{gpus(8), container + ".resources: {requests: {nvidia.com/gpu: 4}, limits: {nvidia.com/gpu: 4}}"}},
			want:  settings, says: []string{"Trainer 2.3"}, obstacle: "must be equal to",
		},
		"only 2.3 keeps the runtime's limit": {
			scene: scene{edits: []string{"$trainer.resourcesPerNode: {requests: {nvidia.com/gpu: 8}}", container + ".resources.limits[nvidia.com/gpu]: 8"}},
			want:  settings, says: []string{"Trainer 2.2"},
		},
		"the container's claims are dropped": {
			scene: scene{given: []string{deviceClass, nics(0, 1), nics(1, 1)}, edits: with(claimsNICs(""), container+".resources.claims: [{name: network}]")},
			want:  settings, says: []string{"resources.claims"},
		},
		"no job has the ancestor label": {
			scene: scene{edits: []string{"$jobs[0].template.metadata: ~", container + `.image: "ghcr.io/acme/base:1.0"`}},
			want:  "preflight.trainjob $jobs (advisory)", says: []string{"ancestor"},
		},
		"the command replaces the workers' sshd": {
			scene: scene{edits: with(mpi(8), "$jobs[0].template.metadata.labels[trainer.kubeflow.org/trainjob-ancestor-step]: trainer")},
			want:  "preflight.trainjob $trainer.command (advisory)", says: []string{"sshd"},
		},
		"torchrun's port replaces one without a name": {
			scene: scene{edits: []string{container + ".ports: [{containerPort: 8080}]"}},
			want:  "preflight.trainjob " + container + ".ports[0] (advisory)",
		},
		"two ports have no name": {
			scene: scene{edits: with(mpi(8), container+".ports: [{containerPort: 22}, {containerPort: 8080}]")},
			want:  "preflight.trainjob " + container + ".ports (advisory)", obstacle: "duplicate",
		},
		"the trainer sets what the runtime has lost": {
			scene: scene{edits: []string{"spec.dependencies[0].spec.mlPolicy.torch.numProcPerNode: 8", "$trainer.numProcPerNode: 8"}},
		},
	})
}
