package start

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

// drawQueue puts the run in one of Kueue's queues.
func (d *drawing) drawQueue() {
	if d.chance(20) {
		return
	}
	d.edits = append(d.edits, inQueue)
	if d.chance(5) {
		d.labels = append(d.labels, stack.LabelKueue, "off")
	}
	need := d.size * d.podGPUs
	quotas := []gpuQuota{{flavor: "OWN", gpus: need + pick(d, -1, 0, 1, 8, 8, 8)}}
	hasTopology := d.chance(30)
	if hasTopology {
		d.drawTopology()
	} else {
		d.given = append(d.given, flavor(d.flavorSpec()))
	}
	if !hasTopology && d.chance(35) {
		d.given = append(d.given, namedFlavor("OWN-spot", d.flavorSpec()))
		quotas = append(quotas, gpuQuota{flavor: "OWN-spot", gpus: need + pick(d, -1, 0, 8)})
	}

	fields := d.sometimes(35, preempts)
	if d.chance(25) {
		d.given = append(d.given, cohort("OWN-root", lends(pick(d, 0, 1, 8))), cohort("OWN", "parentName: OWN-root"))
		fields = append(fields, "cohortName: OWN")
	}
	isActive := !d.chance(4)
	if !isActive {
		d.given = append(d.given, d.sometimes(50, admissionCheck("example.com/budget"))...)
		fields = append(fields, needsCheck("OWN"))
	}
	covered := append(d.sometimes(90, "cpu"), "memory", "ephemeral-storage", "hugepages-2Mi", "vpc.amazonaws.com/efa", stack.Credits)
	d.given = append(d.given, queueOf(strings.Join(fields, ", "), covered, quotas...))
	if d.chance(5) {
		return
	}
	d.given = append(d.given, localQueue, urgentRun)
	d.mayEdit(40, isUrgent)
	if isActive && !hasTopology && quotas[0].gpus > 0 && d.isPlainNamespace() && d.chance(45) {
		d.given = append(d.given, earlierRun(pick(d, 1, quotas[0].gpus)))
	}
}

// isPlainNamespace reports one that is sure to let another run into its queue.
func (d *drawing) isPlainNamespace() bool {
	text := strings.Join(d.given, "\n")
	return len(d.labels) == 0 && !slices.ContainsFunc([]string{"LimitRange", "ResourceQuota", "AdmissionPolicy", "nodeTaints"}, func(part string) bool { return strings.Contains(text, part) })
}

func (d *drawing) flavorSpec() string {
	return pick(d, "", "", "", "tolerations: "+toleration, "nodeLabels: {network: infiniband}", "nodeLabels: {network: infiniband}", "nodeLabels: {rack: OWN-a}",
		"nodeTaints: [{key: nvidia.com/gpu, effect: NoSchedule}]")
}

// drawTopology gives the queue a flavor with racks. Only the workers' template asks for a level.
func (d *drawing) drawTopology() {
	d.given = append(d.given, racks, flavor(byRack+pick(d, "", "", ", tolerations: "+toleration)))
	d.mayEdit(80, topologyRequest("required", "rack"), topologyRequest("required", "rack"), topologyRequest("preferred", "rack"),
		topologyRequest("unconstrained", "true"), topologyRequest("required", "kubernetes.io/hostname"))
	d.mayEdit(3, topologyRequest("required", "block"))
}

// drawAdmission changes the pods on their way in.
func (d *drawing) drawAdmission() {
	if strings.Contains(fmt.Sprint(d.given), "AdmissionPolicy") || len(d.labels) > 0 {
		return // the scene could not tell when these hold
	}
	switch d.random.IntN(8) {
	case 0, 1:
		d.selector = pick(d, "network=infiniband", "network=infiniband", "rack=OWN-a")
	case 2:
		d.given = append(d.given, podPolicy("has(object.spec.nodeSelector)")...)
	default:
		d.given = append(mutates(pick(d, addsToleration, addsSidecar)), d.given...)
	}
}

// drawStorage gives the workers a volume from one of the usual sources, and the namespace a quota on objects.
func (d *drawing) drawStorage() {
	if d.hasVolume {
		return
	}
	forMany, mounts := dataClaim(claimSpec("ReadWriteMany")), mountsData
	// The judge keeps the objects of a Workflow's earlier jobs, which the controller would delete.
	hasOneJob := !d.isPinned || len(d.nodes) == d.size
	switch d.random.IntN(5) {
	case 0:
		d.given = append(d.given, classOf(stack.FileProvisioner, ""), dataClaim(claimSpec("ReadWriteOnce")))
	case 1:
		d.given = append(d.given, staticVolume(pick(d, "1Gi", "1Gi", "1Mi")), forMany)
	case 2:
		d.given = append(d.given, classOf(stack.Provisioner, onlyInRackA), forMany)
	case 3:
		d.given = append(d.given, dataClaim(pick(d, classless, claimSpec("ReadWriteMany"))))
	default:
		d.given, mounts = append(d.given, classOf(stack.Provisioner, "")), claimPerPod
	}
	d.edits = append(d.edits, mounts, usesData)
	if hasOneJob && d.chance(45) {
		hard := pick(d, "requests.storage: 2Gi", "OWN.storageclass.storage.k8s.io/persistentvolumeclaims: 2", "count/jobs.batch: 1", "count/jobs.batch: 2")
		d.given = append(d.given, strings.Replace(quota("{hard: {"+hard+"}}"), "name: team", "name: objects", 1))
	}
}

// drawSpread keeps the workers even among the racks, or all in one block. The nodes share a block, or have one each.
func (d *drawing) drawSpread() {
	if d.chance(70) {
		d.edits = append(d.edits, fmt.Sprintf(spreads, pick(d, "", "", "minDomains: 2", "nodeTaintsPolicy: Honor")))
		return
	}
	shareBlock := d.chance(60) || d.podGPUs < d.nodeGPUs
	for i := range d.nodes {
		block := fmt.Sprint("OWN-", i)
		if shareBlock {
			block = "OWN"
		}
		d.nodes[i] = append(d.nodes[i], label("block", block))
	}
	d.edits = append(d.edits, exclusive+"block")
}
