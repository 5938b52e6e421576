package batch_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// expand takes edits of a JobSet in which two Jobs of four pods wait for a download.
func expand(t *testing.T, edits ...string) *workload.Workload {
	jobSet := Object(t, `{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: train, namespace: team}, spec: {replicatedJobs: [
  {name: download, replicas: 1, template: {spec: {template: {spec: {containers: [{name: main}]}}}}},
  {name: node, replicas: 2, dependsOn: [{name: download, status: Complete}],
   template: {spec: {parallelism: 4, template: {spec: {containers: [{name: main, volumeMounts: [{name: data}]}]}}}}}]}}`, edits...)
	w, err := batch.ExpandJobSet(batch.JobSet{Unstructured: &unstructured.Unstructured{Object: jobSet}, Locate: workload.At(nil)})
	NoError(t, err)
	return w
}

func TestEachReplicatedJobIsAPodSet(t *testing.T) {
	var got []string
	for _, pods := range expand(t).PodSets {
		got = append(got, fmt.Sprintf("%s: %d, first %t, later %t, at %s", pods, pods.Count(), pods.RunsToCompletionFirst, pods.StartsLater, pods.Locate.Path("spec")))
	}
	Equal(t, "pod sets", []string{
		`job "download": 1, first true, later false, at spec.replicatedJobs[0].template.spec.template.spec`,
		`job "node": 8, first false, later true, at spec.replicatedJobs[1].template.spec.template.spec`,
	}, got)
}

func TestTheObjectsOnTheWayToAPod(t *testing.T) {
	w := expand(t, "spec.volumeClaimPolicies: [{templates: [{metadata: {name: data}}]}]")
	var names []string
	var last *unstructured.Unstructured
	for _, object := range workload.Predict(w.Children) {
		names = append(names, object.GetKind()+"/"+object.GetName())
		last = object
	}
	Equal(t, "objects", []string{"JobSet/train", "Job/train-download-0", "Pod/train-download-0-0-xxxxx", "Job/train-node-0", "Pod/train-node-0-0-xxxxx"}, names)
	Equal(t, "the pod", Value(t, `{hostname: train-node-0-0, subdomain: train, restartPolicy: OnFailure,
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-train}}],
  containers: [{name: main, volumeMounts: [{name: data}],
    env: [{name: JOB_COMPLETION_INDEX, valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-completion-index']"}}}]}]}`), last.Object["spec"])
	Equal(t, "its Job's index among all", "1", last.GetLabels()["jobset.sigs.k8s.io/job-global-index"])
	Equal(t, "whether the claim is made", true, w.Generates("PersistentVolumeClaim", "data-train"))
}

func TestWhatJobSetWouldRefuse(t *testing.T) {
	const node = "spec.replicatedJobs[1]"
	for edit, want := range map[string]string{
		"metadata.name: " + strings.Repeat("a", 44):                   "",
		"metadata.name: " + strings.Repeat("a", 45):                   "preflight.jobset metadata.name",
		node + ".name: Node":                                          "preflight.jobset " + node + ".name",
		node + ".dependsOn[0].name: node":                             "preflight.jobset " + node + ".dependsOn[0].name",
		node + ".template.spec.podFailurePolicy: {rules: []}":         "preflight.jobset " + node + ".template.spec.template.spec.restartPolicy",
		node + ".template.spec.template.spec.restartPolicy: Always":   "preflight.pod " + node + ".template.spec.template.spec.restartPolicy",
		"spec.successPolicy.targetReplicatedJobs: [node]":             "",
		"spec.successPolicy.targetReplicatedJobs: [nodes]":            "preflight.jobset spec.successPolicy.targetReplicatedJobs[0]",
		"spec.failurePolicy.rules: [{targetReplicatedJobs: [nodes]}]": "preflight.jobset spec.failurePolicy.rules[0].targetReplicatedJobs[0]",
	} {
		var found []finding.Finding
		for step := range workload.Predict(expand(t, edit).Children) {
			found = append(found, step.Faults...)
		}
		Equal(t, edit, want, strings.Join(Places(found), "\n"))
	}
}

func TestTheNodeSelectorStrategyGivesAJobItsNodes(t *testing.T) {
	w := expand(t, "metadata.annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack, alpha.jobset.sigs.k8s.io/node-selector: 'true'}")
	pods := map[string]any{}
	for step, object := range workload.Predict(w.Children) {
		pods[step.Name] = object.Object["spec"]
	}
	Equal(t, "the selector", Value(t, "alpha.jobset.sigs.k8s.io/namespaced-job: team_train-download-0"), Get(pods["Pod/download"], "nodeSelector"))
	Equal(t, "the toleration", "alpha.jobset.sigs.k8s.io/no-schedule", Get(pods["Pod/node"], "tolerations[0].key"))
}

func TestAChildLeavesTheTemplateThatItSharesAsItIs(t *testing.T) {
	const pod = "spec.replicatedJobs[1].template.spec.template"
	w := expand(t,
		"metadata.annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack, alpha.jobset.sigs.k8s.io/node-selector: 'true'}",
		"spec.volumeClaimPolicies: [{templates: [{metadata: {name: data}}]}]",
		pod+".metadata.labels.team: vision", pod+".spec.nodeSelector.rack: a", pod+".spec.initContainers: [{name: wait, env: [{name: A}]}]")
	flavor := workload.Flavor{NodeLabels: map[string]string{"pool": "spot"}, Tolerations: []corev1.Toleration{{Key: "spot"}}}
	whenMade := map[*unstructured.Unstructured]string{}
	for step, object := range workload.Predict(w.Children) {
		if step.PodSet != nil {
			flavor.AddTo(object)
		}
		whenMade[object] = YAML(t, object.Object)
	}
	Equal(t, "objects", 5, len(whenMade))
	for object, text := range whenMade {
		Equal(t, object.GetName(), text, YAML(t, object.Object))
	}
}
