package start

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/test/internal/stack"
)

const tooLargeForQueue = "fit.queue $trainer.numNodes"

func TestKueue(t *testing.T) {
	const (
		refused  = "fit.queue " + queueLabel
		inCohort = anyNamespace + ", cohortName: OWN"
	)
	queued := []string{inQueue}
	toleratesSpot := queue(16, "tolerations: [{key: spot, operator: Exists}]")
	runTrials(t, map[string]trial{
		"the queue admits it": {scene: scene{given: queue(16, ""), edits: queued}},
		"no such LocalQueue": {
			scene: scene{given: queue(16, ""), edits: []string{inQueue + "s"}},
			want:  refused, says: []string{`"team"`}, obstacle: "LocalQueue teams doesn't exist", onlyLive: true,
		},
		"no such ClusterQueue": {
			scene: scene{given: []string{localQueue}, edits: queued},
			want:  refused, obstacle: "doesn't exist", onlyLive: true,
		},
		"no such ResourceFlavor": {
			scene: scene{given: queue(16, "")[1:], edits: queued},
			want:  refused, obstacle: "inactive", onlyLive: true,
		},
		"the queue does not select the namespace": {
			scene: scene{given: []string{flavor(""), clusterQueue("OWN", 16, "namespaceSelector: {matchLabels: {team: other}}"), localQueue}, edits: queued},
			want:  refused, obstacle: "namespace doesn't match",
		},
		"the queue does not cover a resource": {
			scene: scene{given: queue(16, ""), edits: []string{inQueue, limit("cpu", "4")}},
			want:  "fit.queue $trainer.resourcesPerNode.limits.cpu", obstacle: "cpu unavailable", warnsOffline: true,
		},
		"more than the queue could ever give": {
			scene: scene{given: queue(8, ""), edits: queued},
			want:  tooLargeForQueue, says: []string{"at most 8", "need 16"}, obstacle: "insufficient quota",
		},
		"it borrows from the cohort": {
			scene: scene{given: []string{flavor(""), clusterQueue("OWN", 8, inCohort), clusterQueue("OWN-lender", 8, inCohort), localQueue}, edits: queued},
		},
		"more than the whole cohort has": {
			scene: scene{given: []string{flavor(""), clusterQueue("OWN", 8, inCohort), clusterQueue("OWN-lender", 4, inCohort), localQueue}, edits: queued},
			want:  tooLargeForQueue, says: []string{"at most 12"}, obstacle: "insufficient quota", onlyLive: true,
		},
		"the queue is in use now": {
			scene: scene{edits: queued, given: with(queue(16, ""), earlierRun(8))},
			want:  "fit.busy " + queueLabel + " (advisory)", says: []string{"8 free now"}, obstacle: "insufficient unused quota", onlyLive: true,
		},
		"the flavor tolerates a taint": {
			scene: scene{nodes: each(2, tainted), given: queue(16, "tolerations: "+toleration), edits: queued},
		},
		"the flavor's tolerations join the pod's": {
			scene: scene{nodes: each(2, tainted), given: toleratesSpot, edits: []string{inQueue, "$pod.tolerations: " + toleration}},
		},
		"the flavor's tolerations replace those of a job that follows": {
			scene: scene{nodes: each(2, tainted), given: toleratesSpot, edits: []string{inQueue, "$pod.tolerations: " + toleration}, downloads: true},
			want:  "fit.placement $jobs[1].template.spec.template.spec.tolerations (advisory)", says: []string{"ResourceFlavor"}, obstacle: "untolerated taint",
		},
		"the flavor is for other nodes": {
			scene: scene{given: queue(16, "nodeLabels: {capacity: spot}"), edits: queued},
			want:  refused, says: []string{"capacity=spot"}, obstacle: "node affinity/selector",
		},
		"the flavor has a taint": {
			scene: scene{given: queue(16, "nodeTaints: [{key: spot, effect: NoSchedule}]"), edits: queued},
			want:  refused, obstacle: "untolerated taint",
		},
		"the queue named default takes a run that names none": {
			scene: scene{given: with(queue(8, "")[:2], "{apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default}, spec: {clusterQueue: OWN}}")},
			want:  tooLargeForQueue, obstacle: "insufficient quota",
		},
	})
}

func TestKueueAsItIsSetUp(t *testing.T) {
	const (
		refused = "fit.queue " + queueLabel
		waits   = "fit.busy " + queueLabel + " (advisory)"
	)
	queued, own := []string{inQueue}, gpuQuota{flavor: "OWN", gpus: 16}
	with16 := func(fields string, more ...string) []string {
		return with([]string{flavor(""), queueOf(fields, nil, own), localQueue}, more...)
	}
	inTree := func(rootGPUs int) []string {
		return []string{flavor(""), cohort("OWN-root", lends(rootGPUs)), cohort("OWN", "parentName: OWN-root"), clusterQueue("OWN", 8, anyNamespace+", cohortName: OWN"), localQueue}
	}
	inCredits := func(credits int) []string {
		return []string{flavor(""), strings.Replace(wideQueue(16, stack.Credits), "8Ti", fmt.Sprint(credits), 1), localQueue}
	}
	runTrials(t, map[string]trial{
		"a resource that it leaves out, and a taint that the flavor tolerates": {
			scene:    scene{nodes: each(2, tainted, allocatable(uncounted, "1")), given: queue(16, "tolerations: "+toleration), edits: with(queued, limit(uncounted, "1"))},
			onlyLive: true,
		},
		"enough credits": {
			scene: scene{nodes: each(2, allocatable(stack.Accelerator, "1")), given: inCredits(4), edits: with(queued, limit(stack.Accelerator, "1"))}, onlyLive: true,
		},
		"too few credits": {
			scene: scene{nodes: each(2, allocatable(stack.Accelerator, "1")), given: inCredits(3), edits: with(queued, limit(stack.Accelerator, "1"))},
			want:  tooLargeForQueue, says: []string{"at most 3 " + stack.Credits}, obstacle: "insufficient quota", onlyLive: true,
		},
		"a namespace that it does not manage": {scene: scene{labels: []string{stack.LabelKueue, "off"}, given: queue(8, ""), edits: queued}, onlyLive: true},
		"a sidecar that admission adds":       {scene: scene{given: with(queue(16, ""), mutates(addsSidecar)...), edits: queued}},
		"a request that a LimitRange adds": {
			scene: scene{given: with(queue(16, ""), limitRange("{type: Container, defaultRequest: {cpu: 1}}")), edits: queued},
			want:  "fit.queue $trainer.resourcesPerNode", says: []string{`LimitRange "team"`}, obstacle: "cpu unavailable", warnsOffline: true,
		},
		"a flavor's taint that only admission tolerates": {
			scene: scene{given: queue(16, "nodeTaints: [{key: nvidia.com/gpu, effect: NoSchedule}]"), edits: queued}, want: refused, obstacle: "untolerated taint",
		},
		"a policy that wants the flavor's selector": {
			scene: scene{given: with(queue(16, "nodeLabels: {"+ownPool+"}"), podPolicy("has(object.spec.nodeSelector)")...), edits: queued},
		},
		"a flavor against the namespace's selector": {
			scene: scene{nodes: inRacks("b", "b"), selector: "rack=OWN-a", given: queue(16, "nodeLabels: {rack: OWN-b}"), edits: queued},
			want:  "preflight.admission $pod.nodeSelector", obstacle: "conflicts", onlyLive: true,
		},
		"it spills over to the second flavor": {scene: scene{edits: queued, given: []string{
			flavor("nodeLabels: {capacity: reserved}"), namedFlavor("OWN-spot", ""), queueOf("", nil, own, gpuQuota{flavor: "OWN-spot", gpus: 16}), localQueue, earlierRun(8),
		}}, onlyLive: true},
		"it preempts a run of less priority": {scene: scene{given: with16(preempts, urgentRun, earlierRun(8)), edits: with(queued, isUrgent)}, onlyLive: true},
		"but none of the same": {
			scene: scene{given: with16(preempts, earlierRun(8)), edits: queued}, want: waits, obstacle: "insufficient unused quota", onlyLive: true,
		},
		"it borrows from the root of a tree": {scene: scene{given: inTree(8), edits: queued}},
		"more than the whole tree has": {
			scene: scene{given: inTree(7), edits: queued}, want: tooLargeForQueue, says: []string{"at most 15"}, obstacle: "insufficient quota", onlyLive: true,
		},
		"no such AdmissionCheck": {
			scene: scene{given: with16(needsCheck("absent")), edits: queued}, want: refused, says: []string{`"absent"`}, obstacle: "inactive", onlyLive: true,
		},
		"an AdmissionCheck that is not active": {
			scene: scene{given: append([]string{admissionCheck("example.com/budget")}, with16(needsCheck("OWN"))...), edits: queued},
			want:  waits, says: []string{"AdmissionCheck"}, obstacle: "inactive", onlyLive: true,
		},
	})
}

func TestTopologyAwareScheduling(t *testing.T) {
	const (
		refused    = "fit.queue " + queueLabel
		atRequired = "fit.placement " + podMetadata + ".annotations.kueue.x-k8s.io/podset-required-topology"
	)
	inTopology, inOneRack := append([]string{racks}, queue(32, byRack)...), []string{inQueue, topologyRequest("required", "rack")}
	runTrials(t, map[string]trial{
		"a rack holds both": {scene: scene{nodes: inRacks("a", "a"), given: inTopology, edits: inOneRack}},
		"no rack holds both": {
			scene: scene{nodes: inRacks("a", "b"), given: inTopology, edits: inOneRack}, want: atRequired, says: []string{"room for 1"}, obstacle: "topology",
		},
		"which is only preferred": {scene: scene{nodes: inRacks("a", "b"), given: inTopology, edits: []string{inQueue, topologyRequest("preferred", "rack")}}},
		"or not asked for":        {scene: scene{nodes: inRacks("a", "b"), given: inTopology, edits: []string{inQueue}}},
		"nodes that lack a level": {
			scene: scene{given: inTopology, edits: []string{inQueue, topologyRequest("unconstrained", "true")}},
			want:  "fit.placement " + queueLabel, says: []string{`no label "rack"`, "Topology"}, obstacle: "topology",
		},
		"a level that the Topology lacks": {
			scene: scene{nodes: inRacks("a", "a"), given: inTopology, edits: []string{inQueue, topologyRequest("required", "block")}},
			want:  refused, says: []string{`no level "block"`}, obstacle: "requested level",
		},
		"a flavor with no topology": {scene: scene{nodes: inRacks("a", "a"), given: queue(16, ""), edits: inOneRack}, want: refused, obstacle: "does not support"},
		"no such Topology":          {scene: scene{given: queue(16, byRack), edits: inOneRack}, want: refused, obstacle: "inactive", onlyLive: true},
		"a taint that only admission tolerates": {
			scene: scene{nodes: each(2, label("rack", "OWN-a"), "spec.taints: [{key: nvidia.com/gpu, effect: NoSchedule}]"), given: inTopology, edits: inOneRack},
			want:  "fit.placement $pod.tolerations", obstacle: "topology",
		},
		"the node that it chooses is closed by a running pod": {
			scene: scene{nodes: inRacks("a", "a", "a"), given: with(inTopology, loner(0, "kubernetes.io/hostname")), edits: with(inOneRack, unpinned)},
			want:  "fit.busy " + queueLabel + " (advisory)", says: []string{"-0", "affinity"}, obstacle: "anti-affinity", onlyLive: true,
		},
		"a closed node that it does not choose": {
			scene: scene{nodes: inRacks("a", "a", "a"), given: with(inTopology, loner(2, "kubernetes.io/hostname")), edits: with(inOneRack, unpinned)},
		},
		"it packs pods that avoid each other": {
			scene: scene{nodes: inRacks("a", "a"), given: inTopology, edits: with(inOneRack, gpus(1), fmt.Sprintf(onePerNode, "kubernetes.io/hostname"))},
			want:  "fit.busy $pod.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0] (advisory)", obstacle: "anti-affinity",
		},
		"a rack that is in use now": {
			scene: scene{nodes: inRacks("a", "a"), given: with(inTopology, occupant(0, holdsGPUs(1), "")), edits: inOneRack},
			want:  "fit.busy " + gpuLimit + " (advisory)", obstacle: "topology", onlyLive: true,
		},
	})
}
