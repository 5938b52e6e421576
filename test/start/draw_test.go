package start

// A scene is drawn part by part, with no thought of whether the parts go together. Two kinds are
// left out: those whose fate is the scheduler's chance, and the settings of which Gantry warns
// though the pods start. TestTrainersSettings has the latter.

import (
	"fmt"
	"math/rand/v2"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

type drawing struct {
	scene
	random *rand.Rand

	isMPI, isPinned, hasVolume bool
	// size is numNodes. nodeGPUs are those of most nodes, and podGPUs what a worker asks for.
	size, nodeGPUs, podGPUs int
}

func drawScene(seed uint64, mayPin bool) scene {
	d := &drawing{random: rand.New(rand.NewPCG(seed, 0))}
	d.isMPI, d.isPinned = d.chance(35), d.chance(55) && mayPin
	return d.draw()
}

// drawPlainScene has only workers, which may use any node.
func drawPlainScene(seed uint64) scene {
	s := (&drawing{random: rand.New(rand.NewPCG(seed, 0))}).draw()
	s.downloads = false
	return s
}

func (d *drawing) draw() scene {
	d.size, d.nodeGPUs = pick(d, 1, 2, 2, 2, 3), pick(d, 4, 8, 8)
	d.podGPUs = pick(d, 1, 2, 4, d.nodeGPUs, d.nodeGPUs, d.nodeGPUs)
	if d.chance(2) {
		d.podGPUs = 2 * d.nodeGPUs
	}
	d.drawNodes()
	d.drawRun()
	// With all parts at once few runs would start, and one cause would hide another.
	for _, drawPart := range []func(){d.drawResources, d.drawPlacement, d.drawNamespace, d.drawQueue, d.drawAttachments, d.drawOccupants} {
		if d.chance(45) {
			drawPart()
		}
	}
	for _, drawPart := range []func(){d.drawAdmission, d.drawStorage, d.drawSpread} {
		if d.chance(25) {
			drawPart()
		}
	}
	return d.scene
}

func (d *drawing) chance(percent int) bool { return d.random.IntN(100) < percent }

func pick[T any](d *drawing, choices ...T) T { return choices[d.random.IntN(len(choices))] }

// sometimes returns one of some choices as a list, or nothing.
func (d *drawing) sometimes(percent int, choices ...string) []string {
	if !d.chance(percent) {
		return nil
	}
	return []string{pick(d, choices...)}
}

// mayEdit sometimes makes one of some edits of the Workflow.
func (d *drawing) mayEdit(percent int, choices ...string) {
	d.edits = append(d.edits, d.sometimes(percent, choices...)...)
}

func (d *drawing) drawNodes() {
	taints := []string{
		tainted, "spec.taints: [{key: dedicated, effect: NoExecute}]",
		"spec.taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]", "spec.taints: [{key: spot, effect: PreferNoSchedule}]",
	}
	pool := []string{allocatable("nvidia.com/gpu", fmt.Sprint(d.nodeGPUs)), allocatable("cpu", pick(d, "32", "96", "96")), label("network", "infiniband")}
	pool = append(pool, allocatable(uncounted, "8"), allocatable(stack.Accelerator, "8"))
	pool = append(pool, d.sometimes(80, allocatable("vpc.amazonaws.com/efa", "16"))...)
	pool = append(pool, d.sometimes(70, allocatable("hugepages-2Mi", "8Gi"))...)
	pool = append(pool, d.sometimes(10, taints...)...)
	pool = append(pool, d.sometimes(2, label("nvidia.com/gpu.sharing-strategy", "mps"))...)
	for range d.size + pick(d, 0, 0, 1, 1, 2) {
		node := with(pool, d.sometimes(95, label("rack", "OWN-a"), label("rack", "OWN-b"))...)
		node = append(node, d.sometimes(3, taints...)...)
		node = append(node, d.sometimes(6,
			allocatable("nvidia.com/gpu", fmt.Sprint(d.nodeGPUs-1)), allocatable("nvidia.com/gpu", "0"), allocatable("cpu", "8"),
			allocatable("memory", "64Gi"), label("network", "ethernet"), "spec.unschedulable: true")...)
		node = append(node, d.sometimes(1, "spec.taints: [{key: readiness.k8s.io/gpu-driver, effect: NoSchedule}]")...)
		if d.chance(1) {
			node = append(node, pluginRestarts...)
		}
		// The pods of a Pinned MPI run tolerate every taint, so they may or may not land on a node that is down.
		if d.chance(3) && (!d.isMPI || !d.isPinned) {
			node = append(node, down...)
		}
		d.nodes = append(d.nodes, node)
	}
}

func (d *drawing) drawRun() {
	if d.isMPI {
		d.edits = mpi(d.podGPUs)
		d.mayEdit(25, limit("cpu", "2"), limit("memory", "1Gi"), gpus(1))
		d.mayEdit(40, "$jobs[1].dependsOn: [{name: node, status: Ready}]")
	} else {
		d.edits = []string{gpus(d.podGPUs)}
		d.downloads = d.chance(15)
	}
	d.edits = append(d.edits, fmt.Sprint("$trainer.numNodes: ", d.size))
	if !d.isPinned {
		d.edits = append(d.edits, unpinned)
	}
	d.mayEdit(15, "metadata.name: nightly-llama-finetune", "metadata.name: burn-in-of-the-new-racks-in-hall-b")
	d.mayEdit(4, "$jobs[0].template.spec.podFailurePolicy.rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]")
	d.mayEdit(40, "$pod.restartPolicy: Never")
}

// drawResources writes the workers' where Trainer's releases agree on them.
func (d *drawing) drawResources() {
	resources := "$trainer.resourcesPerNode"
	if d.isMPI {
		resources = container + ".resources"
	}
	mayLimit := func(percent int, resource string, amounts ...string) {
		d.mayEdit(percent, fmt.Sprintf("%s.limits[%s]: %q", resources, resource, pick(d, amounts...)))
	}
	mayLimit(50, "cpu", "500m", "4", "16", "16", "30", "32", "48")
	mayLimit(45, "memory", "16Gi", "16Gi", "128Gi", "400Gi", "990Gi", "1Ti")
	mayLimit(8, "ephemeral-storage", "10Gi", "300Gi", "1Ti")
	mayLimit(12, "vpc.amazonaws.com/efa", "4", "16", "16", "32")
	mayLimit(15, uncounted, "1")
	mayLimit(8, stack.Accelerator, "1")
	mayLimit(5, "hugepages-2Mi", "2Gi", "16Gi")
	helper := fmt.Sprintf(`name: helper, image: "ghcr.io/acme/helper:1.0", resources: {limits: {cpu: %d, memory: 1Gi}}`, pick(d, 1, 4, 20))
	d.mayEdit(15, "$pod.initContainers: [{"+helper+"}]", "$pod.initContainers: [{restartPolicy: Always, "+helper+"}]")
}

func (d *drawing) drawPlacement() {
	d.mayEdit(35, "$pod.tolerations: "+toleration,
		"$pod.tolerations: [{key: dedicated, value: research, effect: NoSchedule}, {key: nvidia.com/gpu, operator: Exists}]")
	d.mayEdit(3, "spec.orchestration.target.taintSelectors: [{key: dedicated}]")
	d.mayEdit(12, "$pod.nodeSelector: {network: infiniband}", "$pod.nodeSelector: {network: infiniband}", "$pod.nodeSelector: {rack: OWN-a}")
	d.mayEdit(12, fmt.Sprintf(onePerNode, "kubernetes.io/hostname"), fmt.Sprintf(onePerNode, "kubernetes.io/hostname"), fmt.Sprintf(onePerNode, "rack"))
	d.mayEdit(8,
		"$pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms: [{matchExpressions: [{key: absent, operator: Exists}]}]")
	d.mayEdit(10, "spec.orchestration.topology.topologyKey: rack")
	d.mayEdit(12, "$pod.hostNetwork: true", container+"."+metricsPort)
}

func (d *drawing) drawNamespace() {
	if d.chance(12) {
		d.labels = []string{"pod-security.kubernetes.io/enforce", pick(d, "baseline", "baseline", "baseline", "privileged", "restricted")}
	}
	d.mayEdit(12, container+".securityContext.privileged: true", container+".securityContext.capabilities.add: [IPC_LOCK]")
	d.given = append(d.given, d.sometimes(15,
		limitRange("{type: Container, defaultRequest: {cpu: 1, memory: 1Gi}}"), limitRange("{type: Container, default: {cpu: 2}}"),
		limitRange("{type: Container, max: {cpu: 24}}"), limitRange("{type: Pod, max: {memory: 200Gi}}"))...)
	gpuQuota := fmt.Sprintf("{hard: {requests.nvidia.com/gpu: %d}}", d.size*d.podGPUs+pick(d, -1, 0, 0, 8))
	d.given = append(d.given, d.sometimes(22,
		quota(gpuQuota), quota(gpuQuota), quota(fmt.Sprintf("{hard: {pods: %d}}", d.size+pick(d, 0, 1))),
		quota("{hard: {requests.cpu: 64}}"), quota("{hard: {pods: 1}, scopes: [NotBestEffort]}"))...)
	d.given = append(d.given, d.sometimes(85, runtimeClass("overhead: {podFixed: {cpu: 1}}"), runtimeClass("scheduling: {tolerations: "+toleration+"}"))...)
	d.mayEdit(12, "$pod.runtimeClassName: OWN")
	d.given = append(d.given, d.sometimes(85, urgent)...)
	d.mayEdit(15, "$pod.priorityClassName: OWN")
	d.mayEdit(5, "$pod.serviceAccountName: default", "$pod.serviceAccountName: trainer")
	if d.chance(5) {
		d.given = append(d.given, podPolicy(pick(d, "has(object.metadata.ownerReferences)", "!has(object.spec.hostNetwork)", "has(object.spec.priorityClassName)"))...)
	}
}

// drawAttachments gives the workers a volume, a variable or a device.
func (d *drawing) drawAttachments() {
	if d.hasVolume = d.chance(25); d.hasVolume {
		d.edits = append(d.edits, mountsData, usesData)
		mode := pick(d, "ReadWriteMany", "ReadWriteOnce")
		if d.podGPUs < d.nodeGPUs || len(d.nodes) > d.size && d.isPinned { // chance, or the first job, would decide where it is attached
			mode = "ReadWriteMany"
		}
		d.given = append(d.given, claim(mode)[:pick(d, 1, 2, 2, 2, 2, 2)]...)
	}
	if d.chance(22) {
		d.given = append(d.given, d.sometimes(85, "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {batch: '32'}}")...)
		source := pick(d, "key: batch", "key: batch", "key: epochs", "key: epochs, optional: true")
		d.edits = append(d.edits, container+".env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, "+source+"}}}]")
	}
	if d.chance(22) {
		d.given = append(d.given, providesNICs)
		for i := range d.nodes {
			d.given = append(d.given, d.sometimes(92, nics(i, 2), nics(i, 4))...)
		}
		if d.chance(35) && !d.isMPI {
			d.edits = append(d.edits, limit(throughDRA, pick(d, "1", "2", "4")))
		} else {
			d.edits = append(d.edits, claimsNICs(pick(d, "count: 1", "count: 2", "count: 2", "count: 4"))...)
		}
	}
}

func (d *drawing) drawOccupants() {
	for i := range d.nodes {
		holds := pick(d, holdsGPUs(1), holdsGPUs(3), "resources: {requests: {cpu: 6, memory: 32Gi}}", metricsPort)
		d.given = append(d.given, d.sometimes(45, occupant(i, holds, ""), occupant(i, holds, ""), occupant(i, holds, "status: {phase: Succeeded}"))...)
		d.given = append(d.given, d.sometimes(7, loner(i, "kubernetes.io/hostname"), loner(i, "rack"))...)
	}
}
