package start

import "testing"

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
			want:  "fit.queue $trainer.resourcesPerNode.limits.cpu", obstacle: "cpu unavailable",
		},
		"more than the queue could ever give": {
			scene: scene{given: queue(8, ""), edits: queued},
			want:  refused, says: []string{"at most 8", "need 16"}, obstacle: "insufficient quota",
		},
		"it borrows from the cohort": {
			scene: scene{given: []string{flavor(""), clusterQueue("OWN", 8, inCohort), clusterQueue("OWN-lender", 8, inCohort), localQueue}, edits: queued},
		},
		"more than the whole cohort has": {
			scene: scene{given: []string{flavor(""), clusterQueue("OWN", 8, inCohort), clusterQueue("OWN-lender", 4, inCohort), localQueue}, edits: queued},
			want:  refused, says: []string{"at most 12"}, obstacle: "insufficient quota", onlyLive: true,
		},
		"the queue is in use now": {
			scene: scene{edits: queued, given: with(queue(16, ""), `{apiVersion: batch/v1, kind: Job, metadata: {name: earlier, labels: {kueue.x-k8s.io/queue-name: team}},
  spec: {template: {spec: {restartPolicy: Never, nodeSelector: {example.com/pool: none}, containers: [{name: main, image: "ghcr.io/acme/lab:1.0", `+holdsGPUs(8)+`}]}}}}`)},
			want: "fit.busy " + queueLabel + " (advisory)", says: []string{"8 free now"}, obstacle: "insufficient unused quota", onlyLive: true,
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
			want:  refused, obstacle: "insufficient quota",
		},
	})
}
