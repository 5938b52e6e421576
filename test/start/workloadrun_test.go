package start

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

const (
	overMPI     = "spec.framework: {mpi: {binary: all_reduce_perf, mpirunPath: /usr/bin/mpirun}}"
	scratch     = "spec.volumes: [{name: scratch, emptyDir: {}}]"
	checkpoints = "spec.volumes: [{name: saved, persistentVolumeClaim: {claimName: demo-checkpoint-pvc}}]"
	gpuTaint    = "spec.taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]"
)

func mounts(path string) string {
	return "spec.volumeMounts: [{name: scratch, mountPath: " + path + "}]"
}

func items(count int) string { return "[" + strings.Repeat("a, ", count) + "]" }

func variables(count int) string {
	env := make([]string, count)
	for i := range env {
		env[i] = fmt.Sprintf("{name: V%d, value: hunter2}", i)
	}
	return "spec.env: [" + strings.Join(env, ", ") + "]"
}

// gcpGB200 has all that the controller asks of such a node.
var gcpGB200 = with(product("GB200", 4), onGCP, label("cloud.google.com/gce-topology-block", "a"),
	allocatable("networking.gke.io.networks/rdma-0", "1"), allocatable("networking.gke.io.networks/rdma-1", "1"),
	allocatable("networking.gke.io.networks/rdma-2", "1"), allocatable("networking.gke.io.networks/rdma-3", "1"))

func TestSoundWorkloadRuns(t *testing.T) {
	runVerdicts(t, WorkloadRun, map[string]verdict{
		"torch":              {},
		"exec":               {scene: changed("spec.framework: {exec: {command: [nvidia-smi]}}")},
		"MPI on AWS":         {scene: scene{nodes: each(2, hasEFA), edits: []string{overMPI, "spec.fabric: efa"}}},
		"MPI, Unpinned":      {scene: changed(overMPI, "spec.orchestration.placement: Unpinned")},
		"one node at a time": {scene: scene{nodes: each(1, onPremises), edits: []string{"spec.orchestration.testScale: intra-node"}}},
		"with everything": {scene: scene{
			nodes: each(2, onPremises, allocatable("example.com/nic", "2")),
			given: []string{storageClass("WaitForFirstConsumer"), "{apiVersion: nvcre.nvidia.com/v1alpha1, kind: LogProfile, metadata: {name: OWN}}"},
			edits: []string{
				overMPI, checkpoints, "spec.checkpoint: {storageSize: 1Ti, storageClassName: OWN}", "spec.config.inline: {run.yaml: a}",
				"spec.volumeMounts: [{name: saved, mountPath: /saved}]", "spec.env: [{name: NCCL_DEBUG, value: a}, {name: NCCL_DEBUG, value: b}]",
				`spec.initContainers: [{name: fetch, image: "ghcr.io/acme/fetch:1.0"}]`, "spec.resources.limits.cpu: 8", "spec.imagePullSecrets: [{name: ngc}]",
				"spec.networkAttachments: [{network: a, resourceName: example.com/nic}, {network: b, resourceName: example.com/nic}]",
				"spec.bandwidthMeasurement.logProfileRef: OWN", "spec.thresholds.busBandwidthGBps: value >= 300", "spec.workloadMetadata.labels.team: a",
				"spec.overrides: [{when: {platform: {equals: onprem}}, " + Trainer("{numProcPerNode: 4}") + "}]",
			},
		}},
		"a taint that the built-in overrides tolerate": {scene: scene{nodes: each(2, with(gcpGB200, gpuTaint)...)}},
		"any taint, under Pinned MPI":                  {scene: scene{nodes: each(2, onPremises, tainted), edits: []string{overMPI}}},
		"a taint that the target selects":              {scene: scene{nodes: each(2, onPremises, tainted), edits: []string{"spec.target.taintSelectors: [{key: dedicated}]"}}},
		"no NICs asked of nodes that have none":        {scene: scene{nodes: each(2, "spec.providerID: azure:///subscriptions/a"), edits: []string{"spec.mlnxPerNode: 0"}}},
		"a path that is reserved only under MPI":       {scene: changed(scratch, mounts("/root/.ssh"))},
	})
}

func TestAWorkloadRunsOwnFaults(t *testing.T) {
	const mountPath = "run.spec spec.volumeMounts[0].mountPath"
	runVerdicts(t, WorkloadRun, map[string]verdict{
		"another queue in its labels": {
			scene: changed(inGang, "spec.workloadMetadata.labels[kai.scheduler/queue]: other"),
			want:  denied("run.spec spec.workloadMetadata.labels[kai.scheduler/queue]"),
		},
		"no room for the queue label": {
			scene: changed(inGang, "spec.workloadMetadata.labels: "+manyLabels(32)), want: denied("run.spec spec.workloadMetadata.labels"),
		},
		"Unpinned within a node": {
			scene: changed("spec.orchestration: {placement: Unpinned, testScale: intra-node}"), want: denied("run.spec spec.orchestration.testScale"),
		},
		"Unpinned within a rack": {
			scene: changed("spec.orchestration: {placement: Unpinned, testScale: intra-rack}"), want: denied("run.spec spec.orchestration.testScale"),
		},
		"within a rack, which is unconfirmed": {scene: changed("spec.orchestration.testScale: intra-rack"), want: warned("run.spec spec.orchestration.testScale")},

		"a reserved volume":          {scene: changed("spec.volumes: [{name: dshm, emptyDir: {}}]"), want: denied("run.spec spec.volumes[0].name")},
		"a volume that MPI reserves": {scene: changed(overMPI, "spec.volumes: [{name: mpi-ssh-auth, emptyDir: {}}]"), want: denied("run.spec spec.volumes[0].name")},
		"an init container named node": {
			scene: changed(`spec.initContainers: [{name: node, image: "ghcr.io/acme/a:1"}]`), want: denied("run.spec spec.initContainers[0].name"),
		},
		"a mount of a config it has not": {
			scene: changed("spec.volumeMounts: [{name: config-volume, mountPath: /a}]"), want: denied("run.spec spec.volumeMounts[0].name"),
		},
		"a relative mount":           {scene: changed(scratch, mounts("data")), want: denied(mountPath)},
		"a mount at shared memory":   {scene: changed(scratch, mounts("/dev//shm/")), want: denied(mountPath)},
		"a mount at its config":      {scene: changed(scratch, mounts("/config"), "spec.config.inline: {a: b}"), want: denied(mountPath)},
		"a mount below MPI's keys":   {scene: changed(overMPI, scratch, mounts("/root/.ssh/config")), want: denied(mountPath)},
		"a mount at Trainer's token": {scene: changed(scratch, mounts("/var/run/secrets/kubeflow/trainer")), want: denied(mountPath)},

		"a long name":                      {scene: changed("metadata.name: " + strings.Repeat("a", 64)), want: denied("run.spec metadata.name")},
		"a long image":                     {scene: changed("spec.image: " + longImage(501)), want: denied("run.spec spec.image")},
		"a long command":                   {scene: changed("spec.framework: {exec: {command: " + items(129) + "}}"), want: denied("run.spec spec.framework.exec.command")},
		"too many arguments with a script": {scene: changed("spec.framework.torch.args: " + items(128)), want: denied("run.spec spec.framework.torch.args")},
		"too many variables for mpirun":    {scene: changed(overMPI, variables(53)), want: denied("run.spec spec.framework.mpi"), says: []string{"129 arguments"}},
		"as many as it takes":              {scene: changed(overMPI, variables(52))},

		"a threshold that is a number":    {scene: changed(`spec.thresholds.busBandwidthGBps: "900"`), want: denied("run.spec spec.thresholds[busBandwidthGBps]")},
		"a threshold that does not parse": {scene: changed(`spec.thresholds.busBandwidthGBps: ">= 900"`), want: denied("run.spec spec.thresholds[busBandwidthGBps]")},

		"a timeout in days":             {scene: changed("spec.orchestration.timeoutPerJob: 2d"), want: warned("run.spec spec.orchestration.timeoutPerJob")},
		"a timeout past that of mpirun": {scene: changed(overMPI, "spec.orchestration.timeoutPerJob: 3h"), want: warned("run.spec spec.orchestration.timeoutPerJob")},
		"another MPI":                   {scene: changed(overMPI, "spec.framework.mpi.mpiImplementation: Intel"), want: warned("run.spec spec.framework.mpi.mpiImplementation")},
		"a checkpoint that is not mounted": {
			scene: scene{given: []string{storageClass("Immediate")}, edits: []string{"spec.checkpoint: {storageSize: 1Ti, storageClassName: OWN}"}},
			want:  warned("run.spec spec.checkpoint"),
		},
		"fewer GPUs than processes":            {scene: changed("spec.gpusPerNode: 8", "spec.resources.limits[nvidia.com/gpu]: 4"), want: warned("run.spec spec.gpusPerNode")},
		"fewer GPUs than processes by default": {scene: changed("spec.resources.limits[nvidia.com/gpu]: 4"), want: warned("run.catalog spec.gpusPerNode")},
	})
}

func TestAWorkloadRunOnItsCluster(t *testing.T) {
	halfSize := each(2, onPremises, allocatable("nvidia.com/gpu", "4"))
	awsGB300 := with(product("GB300", 4), label("topology.k8s.aws/network-node-layer-1", "a"), hasEFA)
	const patchesOnPremises = "spec.overrides: [{when: {platform: {equals: onprem}}, jobTemplatePatch: [%s]}]"
	runVerdicts(t, WorkloadRun, map[string]verdict{
		"no nodes":      {scene: changed("spec.target.nodeNames: [absent]"), want: warned("workflow.no-nodes spec.target")},
		"two platforms": {scene: scene{nodes: [][]string{{onPremises}, {onGCP}}}, want: denied("workflow.mixed-platforms spec.target")},
		"too few nodes": {scene: changed("spec.numNodes: 3"), want: warned("fit.node-count spec.numNodes")},
		"too few nodes with the GPUs of the default": {
			scene: scene{nodes: [][]string{{onPremises}, halfSize[0]}}, want: warned("run.catalog spec.numNodes"),
		},
		"more GPUs than any node has":            {scene: scene{nodes: halfSize, edits: []string{"spec.gpusPerNode: 8"}}, want: denied("fit.gpus spec.gpusPerNode")},
		"more GPUs by default than any node has": {scene: scene{nodes: halfSize}, want: warned("run.catalog spec.gpusPerNode"), says: []string{"v0.11.0"}},
		"more GPUs by default than the quota has": {
			scene: scene{given: []string{quota("{hard: {requests.nvidia.com/gpu: 8}}")}}, want: warned("run.catalog spec.numNodes"),
		},
		"more CPUs than a node has": {scene: changed("spec.resources.requests.cpu: 200"), want: denied("fit.resources spec.resources.requests.cpu")},
		"a network that the nodes lack": {
			scene: changed("spec.networkAttachments: [{network: a, resourceName: example.com/nic}]"),
			want:  denied("fit.resources spec.networkAttachments[0].resourceName"),
		},

		"another platform's fabric": {
			scene: scene{nodes: each(2, hasEFA), edits: []string{"spec.fabric: ib"}}, want: warned("run.catalog spec.fabric"), says: []string{`"efa"`},
		},
		"EFA on nodes without it": {scene: changed("spec.fabric: efa"), want: denied("fit.resources spec.fabric")},
		"EFA on GB300":            {scene: scene{nodes: each(2, awsGB300...), edits: []string{"spec.fabric: efa"}}},
		"RoCE on nodes without it": {
			scene: scene{nodes: each(2, awsGB300...), edits: []string{"spec.fabric: roce"}},
			want:  slices.Concat(denied("fit.devices spec.fabric"), warned("run.catalog spec.target")), onlyLive: true,
		},

		"nodes that lack what the platform adds": {scene: scene{nodes: each(2)}, want: warned("run.catalog spec.target"), says: []string{"32 vpc.amazonaws.com/efa"}},
		"its own fault behind one of the default": {
			scene: scene{nodes: halfSize, edits: []string{"spec.resources.requests.cpu: 200"}},
			want:  slices.Concat(warned("run.catalog spec.gpusPerNode"), denied("fit.resources spec.resources.requests.cpu")),
		},
		"nodes that lack the platform's topology label": {
			scene: scene{nodes: each(2, with(gcpGB200, "metadata.labels[cloud.google.com/gce-topology-block]: ~")...)},
			want:  warned("run.catalog spec.target"), says: []string{"gce-topology-block"},
		},
		"a taint that admission tolerates, and the controller only on other platforms": {scene: scene{nodes: each(2, onPremises, gpuTaint)}, offline: warned("run.catalog spec.target.taintSelectors")},
		"a taint that nothing tolerates": {
			scene: scene{nodes: each(2, onPremises, tainted)}, want: denied("fit.placement spec.target.taintSelectors"),
			says: []string{"list the taint here"}, offline: warned("fit.placement spec.target.taintSelectors"),
		},

		"an override that fails": {
			scene: changed(fmt.Sprintf(patchesOnPremises, "{op: replace, path: /spec/stallMultiplier, value: 3}")),
			want:  denied("workflow.override spec.overrides[0].jobTemplatePatch[0]"),
		},
		"an override that a built-in one may let pass": {
			scene: changed(fmt.Sprintf(patchesOnPremises, "{op: add, path: /spec/workload/trainJob/trainer/env/-, value: {name: A}}")),
			want:  warned("run.catalog spec.overrides[0].jobTemplatePatch[0]"),
		},
		"a Workflow of its name": {scene: scene{given: []string{fmt.Sprintf(taken, "demo")}}, want: warned("preflight.collision metadata.name")},
		"a policy against its TrainJob": {
			scene: scene{given: policy("jobs", "{apiGroups: [nvcre.nvidia.com], resources: [jobs]", "false")}, want: denied("preflight.dry-run spec"), onlyLive: true,
		},

		"a misspelt metric": {
			scene: changed("spec.thresholds.avgTFLOPSPerGPU: value > 1"), want: warned("workflow.thresholds spec.thresholds[avgTFLOPSPerGPU]"),
			says: []string{`"avgTFLOPsPerGPU"`},
		},
		"a metric that is not measured": {
			scene: changed("spec.thresholds.goodputRatio: value > 0.9"), want: warned("workflow.thresholds spec.thresholds[goodputRatio]"),
			says: []string{"add spec.goodputMeasurement"},
		},
		"no log profile": {
			scene: changed("spec.goodputMeasurement.logProfileRef: absent"), want: warned("preflight.reference spec.goodputMeasurement.logProfileRef"),
			onlyLive: true,
		},
		"no such class": {
			scene: changed(checkpoints, "spec.checkpoint: {storageSize: 1Ti, storageClassName: absent}"),
			want:  warned("preflight.reference spec.checkpoint.storageClassName"), onlyLive: true,
		},
		"no default class": {
			scene: changed(checkpoints, "spec.checkpoint.storageSize: 1Ti"), want: warned("preflight.reference spec.checkpoint.storageClassName"),
			onlyLive: true,
		},
		"no such ConfigMap": {
			scene: changed(overMPI, "spec.config.configMapRef.name: absent"), want: warned("preflight.reference spec.config.configMapRef.name"),
			onlyLive: true,
		},
		"an empty config": {scene: changed("spec.config: {}"), want: warned("preflight.reference spec.config"), onlyLive: true},
		"no such claim": {
			scene: changed("spec.volumes: [{name: data, persistentVolumeClaim: {claimName: absent}}]"),
			want:  warned("preflight.reference spec.volumes[0].persistentVolumeClaim.claimName"), onlyLive: true,
		},

		"a mount of no volume": {scene: changed(mounts("/data")), want: denied("preflight.pod spec.volumeMounts[0].name"), onlyLive: true},
		"its own privileged container under Pod Security": {
			scene: scene{labels: baseline, edits: []string{`spec.initContainers: [{name: tune, image: "ghcr.io/acme/tune:1.0", securityContext: {privileged: true}}]`}},
			want:  denied("preflight.admission spec"), says: []string{"privileged"},
		},
		"the controller's capability under Pod Security": {
			scene: scene{labels: baseline, edits: []string{overMPI}}, want: warned("run.catalog spec"), says: []string{"IPC_LOCK"},
		},
	})
}
