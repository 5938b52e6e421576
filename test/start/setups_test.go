package start

import (
	"fmt"
	"strings"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

// The parts of clusters as they are really set up.

const (
	kueueAPI    = "{apiVersion: kueue.x-k8s.io/v1beta2, "
	podMetadata = "$jobs[0].template.spec.template.metadata"
	ownPool     = "example.com/pool: OWN"
	// uncounted is a resource that Kueue is set up to leave out, and throughDRA such a one that a DeviceClass provides.
	uncounted  = stack.UncountedPrefix + "rdma"
	throughDRA = stack.UncountedPrefix + "OWN"

	urgentRun = kueueAPI + "kind: WorkloadPriorityClass, metadata: {name: OWN}, value: 100}"
	isUrgent  = "$job.workloadMetadata.labels[kueue.x-k8s.io/priority-class]: OWN"
	preempts  = "preemption: {withinClusterQueue: LowerPriority}"
	// racks has the levels of the flavor byRack.
	racks  = kueueAPI + "kind: Topology, metadata: {name: OWN}, spec: {levels: [{nodeLabel: rack}, {nodeLabel: kubernetes.io/hostname}]}}"
	byRack = "topologyName: OWN, nodeLabels: {" + ownPool + "}"

	// spreads takes a further field of the constraint.
	spreads = "$pod.topologySpreadConstraints: [{topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {jobset.sigs.k8s.io/replicatedjob-name: node}}, maxSkew: 1, %s}]"
	// exclusive takes a topology key.
	exclusive = "$jobs[0].template.metadata.annotations[alpha.jobset.sigs.k8s.io/exclusive-topology]: "

	addsToleration = "JSONPatch, jsonPatch: {expression: \"[JSONPatch{op: 'add', path: '/spec/tolerations/-', value: {'key': 'dedicated', 'operator': 'Exists'}}]\"}"
	addsSidecar    = "ApplyConfiguration, applyConfiguration: {expression: \"Object{spec: Object.spec{initContainers: [Object.spec.initContainers{name: 'proxy', " +
		"image: 'ghcr.io/acme/proxy:1.0', restartPolicy: 'Always', resources: Object.spec.initContainers.resources{requests: {'cpu': '100m'}}}]}}\"}"
)

// pluginRestarts is a node whose GPUs are all unhealthy for a moment.
var pluginRestarts = []string{allocatable("nvidia.com/gpu", "0"), `status.capacity[nvidia.com/gpu]: "8"`}

func topologyRequest(kind, level string) string {
	return fmt.Sprintf("%s.annotations[kueue.x-k8s.io/podset-%s-topology]: %q", podMetadata, kind, level)
}

func inRacks(names ...string) (nodes [][]string) {
	for _, name := range names {
		nodes = append(nodes, []string{label("rack", "OWN-"+name)})
	}
	return nodes
}

func namedFlavor(name, spec string) string {
	return strings.Replace(flavor(spec), "name: OWN}", "name: "+name+"}", 1)
}

// gpuQuota is that of one flavor.
type gpuQuota struct {
	flavor string
	gpus   int
}

// queueOf is the ClusterQueue OWN. Each of its flavors also has plenty of some other resources.
func queueOf(fields string, others []string, quotas ...gpuQuota) string {
	var flavors []string
	for _, quota := range quotas {
		resources := fmt.Sprintf("{name: nvidia.com/gpu, nominalQuota: %d}", max(0, quota.gpus))
		for _, name := range others {
			resources += fmt.Sprintf(", {name: %s, nominalQuota: 8Ti}", name)
		}
		flavors = append(flavors, fmt.Sprintf("{name: %s, resources: [%s]}", quota.flavor, resources))
	}
	return fmt.Sprintf(kueueAPI+`kind: ClusterQueue, metadata: {name: OWN}, spec: {namespaceSelector: {},
  resourceGroups: [{coveredResources: [%s], flavors: [%s]}], %s}}`, strings.Join(with([]string{"nvidia.com/gpu"}, others...), ", "), strings.Join(flavors, ", "), fields)
}

func cohort(name, fields string) string {
	return fmt.Sprintf(kueueAPI+"kind: Cohort, metadata: {name: %s}, spec: {%s}}", name, fields)
}

// lends is the field of a Cohort that has some GPUs of its own.
func lends(gpus int) string {
	return fmt.Sprintf("resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: OWN, resources: [{name: nvidia.com/gpu, nominalQuota: %d}]}]}]", gpus)
}

// earlierRun holds some of the queue's GPUs, and none of a node's.
func earlierRun(gpus int) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: earlier, labels: {kueue.x-k8s.io/queue-name: team}},
  spec: {template: {spec: {restartPolicy: Never, schedulerName: none, containers: [{name: main, image: "ghcr.io/acme/lab:1.0", ` + holdsGPUs(gpus) + `}]}}}}`
}

func needsCheck(name string) string {
	return "admissionChecksStrategy: {admissionChecks: [{name: " + name + "}]}"
}

func admissionCheck(controller string) string {
	return kueueAPI + "kind: AdmissionCheck, metadata: {name: OWN}, spec: {controllerName: " + controller + "}}"
}

// mutates changes every pod of the scene's namespace.
func mutates(patch string) []string {
	const api = "{apiVersion: admissionregistration.k8s.io/v1beta1, metadata: {name: OWN}, "
	return []string{
		api + `kind: MutatingAdmissionPolicy, spec: {reinvocationPolicy: Never, mutations: [{patchType: ` + patch + `}],
  matchConstraints: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: OWN}}, resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]}}}`,
		api + "kind: MutatingAdmissionPolicyBinding, spec: {policyName: OWN}}",
	}
}

// loner is another team's pod that shares no value of a topology key with the run's workers.
func loner(node int, key string) string {
	return strings.Replace(occupant(node, "", ""), "spec: {", `spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
  {topologyKey: `+key+`, namespaces: [OWN], labelSelector: {matchLabels: {jobset.sigs.k8s.io/replicatedjob-name: node}}}]}}, `, 1)
}

// classOf waits for a claim's first consumer.
func classOf(provisioner, fields string) string {
	return "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: OWN}, volumeBindingMode: WaitForFirstConsumer, provisioner: " + provisioner + ", " + fields + "}"
}

const onlyInRackA = "allowedTopologies: [{matchLabelExpressions: [{key: rack, values: [OWN-a]}]}]"

// dataClaim takes its spec.
func dataClaim(spec string) string {
	return "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: " + spec + "}"
}

const classless = "{accessModes: [ReadWriteMany], resources: {requests: {storage: 7Pi}}}"

// staticVolume has the class OWN, which need not exist.
func staticVolume(size string) string {
	return `{apiVersion: v1, kind: PersistentVolume, metadata: {name: OWN}, spec: {storageClassName: OWN, accessModes: [ReadWriteMany],
  nfs: {server: nfs.example.com, path: /data}, capacity: {storage: ` + size + "}}}"
}

// claimPerPod gives each pod a claim of 1Gi.
var claimPerPod = "$pod.volumes: [{name: data, ephemeral: {volumeClaimTemplate: {spec: " + claimSpec("ReadWriteOnce") + "}}}]"

// providesNICs is the DeviceClass of the resource throughDRA.
var providesNICs = strings.Replace(deviceClass, "spec: {", "spec: {extendedResourceName: "+throughDRA+", ", 1)
