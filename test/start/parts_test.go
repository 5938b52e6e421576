package start

// The parts that scenes are made of.

import (
	"fmt"
	"slices"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/stack"
)

const (
	container = "$pod.containers[0]"
	unpinned  = "spec.orchestration.placement: Unpinned"
	gpuLimit  = "$trainer.resourcesPerNode.limits.nvidia.com/gpu"

	tainted     = "spec.taints: [{key: dedicated, value: research, effect: NoSchedule}]"
	toleration  = "[{key: dedicated, operator: Exists}]"
	inQueue     = queueLabel + ": team"
	queueLabel  = "$job.workloadMetadata.labels[kueue.x-k8s.io/queue-name]"
	mountsData  = "$pod.volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	usesData    = container + ".volumeMounts: [{name: data, mountPath: /data}]"
	metricsPort = "ports: [{name: metrics, containerPort: 9400, hostPort: 9400}]"
	onePerNode  = "$pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: %s, labelSelector: {matchLabels: {jobset.sigs.k8s.io/replicatedjob-name: node}}}]"
)

// down is how Kubernetes marks a node whose kubelet has gone silent.
var down = []string{
	"spec.taints: [{key: node.kubernetes.io/unreachable, effect: NoSchedule}, {key: node.kubernetes.io/unreachable, effect: NoExecute}]",
	"status.conditions: [{type: Ready, status: Unknown}]",
}

// each returns some nodes with the same edits.
func each(nodes int, edits ...string) [][]string { return slices.Repeat([][]string{edits}, nodes) }

func with(parts []string, more ...string) []string { return slices.Concat(parts, more) }

func gpus(n int) string { return limit("nvidia.com/gpu", fmt.Sprint(n)) }

func limit(resource, amount string) string {
	return fmt.Sprintf("$trainer.resourcesPerNode.limits[%s]: %q", resource, amount)
}

func allocatable(resource, amount string) string {
	return fmt.Sprintf("status.allocatable[%s]: %q", resource, amount)
}

func label(key, value string) string { return fmt.Sprintf("metadata.labels[%s]: %q", key, value) }

// mpi has workers of some GPUs, and a launcher that gets the trainer's settings. A runtime patch names both, as upstream's do.
func mpi(workerGPUs int) []string {
	return []string{
		"spec.dependencies[0].spec.mlPolicy: {mpi: {numProcPerNode: 8}}",
		"$jobs[0].template.metadata: ~",
		fmt.Sprintf(`%s: {name: node, image: "nvcr.io/nvidia/pytorch:25.06", command: [sshd], resources: {limits: {nvidia.com/gpu: %d}}}`, container, workerGPUs),
		`$jobs[1]: {name: launcher, template: {metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}, spec: {template: {spec: {containers: [{name: node}]}}}}}`,
		"$trainer.resourcesPerNode: ~",
		"$trainer.command: [mpirun, all_reduce_perf]",
		"$trainJob.runtimePatches: [{manager: example.com/team, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: launcher}, {name: node}]}}}}]",
	}
}

// addInitializer puts a download before the training job, which becomes the runtime's second.
func addInitializer(t T, workflow map[string]any, pool string) {
	jobs := Get(workflow, "$jobs").([]any)
	Edit(t, workflow, "$jobs[0].dependsOn: [{name: dataset-initializer, status: Complete}]", "$trainJob.initializer.dataset.storageUri: hf://acme/corpus")
	Set(workflow, "$jobs", append([]any{Value(t, `
name: dataset-initializer
template:
  metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: dataset-initializer}}
  spec:
    template:
      spec:
        nodeSelector: {example.com/pool: `+pool+`}
        tolerations: [{key: dedicated, operator: Exists}, {key: nvidia.com/gpu, operator: Exists}]
        volumes: [{name: initializer, emptyDir: {}}]
        containers: [{name: dataset-initializer, image: "ghcr.io/acme/download:1.0", volumeMounts: [{name: initializer, mountPath: /workspace}]}]`)}, jobs...))
}

// occupant is another team's pod on one of the nodes.
func occupant(node int, containerFields, podFields string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {generateName: secret-project-, namespace: NEIGHBOUR}, spec: {nodeName: OWN-%d,
  containers: [{name: main, image: "ghcr.io/acme/other:1.0", %s}]}, %s}`, node, containerFields, podFields)
}

func holdsGPUs(n int) string { return fmt.Sprintf("resources: {limits: {nvidia.com/gpu: %d}}", n) }

func quota(spec string) string {
	return "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: " + spec + "}"
}

func limitRange(limits string) string {
	return "{apiVersion: v1, kind: LimitRange, metadata: {name: team}, spec: {limits: [" + limits + "]}}"
}

func runtimeClass(fields string) string {
	return "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: OWN}, handler: nvidia, " + fields + "}"
}

const urgent = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: OWN}, value: 1000}"

// policy holds in the scene's namespace. The rule is left open for its versions and operations.
func policy(name, rule, expression string) []string {
	return []string{
		fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: OWN-%s}, spec: {
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: OWN}}, resourceRules: [%s, apiVersions: ["*"], operations: [CREATE]}]},
  validations: [{expression: %q}]}}`, name, rule, expression),
		fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: OWN-%s}, spec: {policyName: OWN-%[1]s, validationActions: [Deny]}}`,
			name),
	}
}

func podPolicy(expression string) []string {
	return policy("pods", `{apiGroups: [""], resources: [pods]`, expression)
}

const (
	localQueue   = "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: OWN}}"
	anyNamespace = "namespaceSelector: {}"
)

func flavor(spec string) string {
	return "{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: OWN}, spec: {" + spec + "}}"
}

func clusterQueue(name string, gpus int, fields string) string {
	return fmt.Sprintf(`{apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: %s}, spec: {
  resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: OWN, resources: [{name: nvidia.com/gpu, nominalQuota: %d}]}]}], %s}}`, name, gpus, fields)
}

// wideQueue is a ClusterQueue of some GPUs, which has plenty of some other resources.
func wideQueue(gpus int, others ...string) string {
	return queueOf("", others, gpuQuota{flavor: "OWN", gpus: gpus})
}

// queue is all that Kueue needs to admit a run of some GPUs.
func queue(gpus int, flavorSpec string) []string {
	return []string{flavor(flavorSpec), clusterQueue("OWN", gpus, anyNamespace), localQueue}
}

func storageClass(bindingMode string) string {
	return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: OWN}, provisioner: " + stack.Provisioner + ", volumeBindingMode: " + bindingMode + "}"
}

func claimSpec(mode string) string {
	return "{accessModes: [" + mode + "], storageClassName: OWN, resources: {requests: {storage: 1Gi}}}"
}

// claim is named data, and waits for its first consumer.
func claim(mode string) []string {
	return []string{storageClass("WaitForFirstConsumer"), "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: " + claimSpec(mode) + "}"}
}

const deviceClass = `{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: OWN.example.com}, spec: {selectors: [{cel: {expression: "device.driver == 'nic.example.com'"}}]}}`

// nics is what a DRA driver publishes of one node.
func nics(node, count int) string {
	devices := ""
	for i := range count {
		devices += fmt.Sprintf("{name: nic-%d, attributes: {speed: {int: 400}}}, ", i)
	}
	return fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: OWN-%d}, spec: {driver: nic.example.com, nodeName: OWN-%[1]d,
  pool: {name: OWN-%[1]d, generation: 1, resourceSliceCount: 1}, devices: [%s]}}`, node, devices)
}

// claimsNICs adds a claim template to the dependencies, and gives each pod a claim of it.
func claimsNICs(request string) []string {
	return []string{
		`spec.dependencies[1]: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: nics}, spec: {spec: {devices: {requests: [
  {name: nic, exactly: {deviceClassName: OWN.example.com, ` + request + `}}]}}}}`,
		"$pod.resourceClaims: [{name: network, resourceClaimTemplateName: nics}]",
	}
}
