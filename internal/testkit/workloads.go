package testkit

import (
	"maps"
	"slices"
	"strings"
)

// Shape is how one kind of workload holds some workers.
type Shape struct {
	Kind string
	// Text is a sound manifest but for its templates. Workers and Count are the places of the workers' template and of their number.
	Text, Workers, Count string
	// Head, if set, is the place of the template of one more pod.
	Head string
	// Others is the number of its pods that are not workers.
	Others int
	// IsGang says that it needs all of its pods.
	IsGang bool
}

const (
	rayGroups = "{headGroupSpec: {rayStartParams: {}}, workerGroupSpecs: [{groupName: gpu, rayStartParams: {}}]}"
	byApp     = "selector: {matchLabels: {role: worker}}"
)

// Shapes has one for each kind whose manifest holds its pod templates.
var Shapes = []Shape{
	{Kind: "Job", Text: "{apiVersion: batch/v1}", Workers: "spec.template", Count: "spec.parallelism"},
	{Kind: "CronJob", Text: "{apiVersion: batch/v1, spec: {schedule: '@yearly'}}", Workers: "spec.jobTemplate.spec.template", Count: "spec.jobTemplate.spec.parallelism"},
	{Kind: "Pod", Text: "{apiVersion: v1}", IsGang: true},
	{Kind: "Deployment", Text: "{apiVersion: apps/v1, spec: {" + byApp + "}}", Workers: "spec.template", Count: "spec.replicas"},
	{Kind: "StatefulSet", Text: "{apiVersion: apps/v1, spec: {serviceName: run, " + byApp + "}}", Workers: "spec.template", Count: "spec.replicas"},
	{
		Kind: "JobSet", Text: "{apiVersion: jobset.x-k8s.io/v1alpha2, spec: {replicatedJobs: [{name: node, template: {spec: {completions: 8}}}]}}", IsGang: true,
		Workers: "spec.replicatedJobs[0].template.spec.template", Count: "spec.replicatedJobs[0].template.spec.parallelism",
	},
	{
		Kind: "LeaderWorkerSet", Text: "{apiVersion: leaderworkerset.x-k8s.io/v1}", IsGang: true,
		Workers: "spec.leaderWorkerTemplate.workerTemplate", Count: "spec.leaderWorkerTemplate.size",
	},
	{
		Kind: "MPIJob", Text: "{apiVersion: kubeflow.org/v2beta1}", IsGang: true, Others: 1,
		Workers: "spec.mpiReplicaSpecs.Worker.template", Count: "spec.mpiReplicaSpecs.Worker.replicas", Head: "spec.mpiReplicaSpecs.Launcher.template",
	},
	{
		Kind: "PyTorchJob", Text: "{apiVersion: kubeflow.org/v1, spec: {pytorchReplicaSpecs: {Master: {replicas: 1}}}}", IsGang: true, Others: 1,
		Workers: "spec.pytorchReplicaSpecs.Worker.template", Count: "spec.pytorchReplicaSpecs.Worker.replicas", Head: "spec.pytorchReplicaSpecs.Master.template",
	},
	rayShape("RayCluster", "spec", "{apiVersion: ray.io/v1, spec: "+rayGroups+"}", 1),
	rayShape("RayJob", "spec.rayClusterSpec", "{apiVersion: ray.io/v1, spec: {entrypoint: train, shutdownAfterJobFinishes: true, rayClusterSpec: "+rayGroups+"}}", 2),
	rayShape("RayService", "spec.rayClusterConfig", "{apiVersion: ray.io/v1, spec: {serveConfigV2: 'applications: []', rayClusterConfig: "+rayGroups+"}}", 1),
}

func rayShape(kind, at, text string, others int) Shape {
	return Shape{
		Kind: kind, Text: text, IsGang: true, Others: others,
		Workers: at + ".workerGroupSpecs[0].template", Count: at + ".workerGroupSpecs[0].replicas", Head: at + ".headGroupSpec.template",
	}
}

// ShapeOf returns that of a kind.
func ShapeOf(kind string) Shape {
	return Shapes[slices.IndexFunc(Shapes, func(shape Shape) bool { return shape.Kind == kind })]
}

// Workload returns one named "run", with some workers of 8 GPUs each. In its edits, $workers stands for the place of their template.
func (s Shape) Workload(t T, workers int, edits ...string) map[string]any {
	template := func(role string) map[string]any {
		return Object(t, `{spec: {containers: [{name: pytorch, image: "nvcr.io/nvidia/pytorch:25.06"}]}}`, "metadata.labels.role: "+role)
	}
	object := s.Holding(t, Edit(t, template("worker"), "spec.containers[0].resources.limits[nvidia.com/gpu]: 8"), template("head"), workers)
	for _, edit := range edits {
		Edit(t, object, s.Place(edit))
	}
	return object
}

// Place puts the places of the workers' template and number for $workers and $count.
func (s Shape) Place(text string) string {
	return strings.NewReplacer("$workers.", strings.TrimPrefix(s.Workers+".", "."), "$count", s.Count).Replace(text)
}

// Holding returns one named "run" with some templates. It sets the restartPolicy that the kind needs.
func (s Shape) Holding(t T, ofWorkers, ofHead map[string]any, workers int) map[string]any {
	object := Object(t, s.Text, "kind: "+s.Kind)
	Edit(t, ofWorkers, "spec.restartPolicy: ~")
	if strings.HasSuffix(s.Count, "parallelism") {
		Edit(t, ofWorkers, "spec.restartPolicy: Never")
	}
	if s.Workers == "" {
		maps.Copy(object, ofWorkers)
	} else {
		Set(object, s.Workers, ofWorkers)
		Set(object, s.Count, int64(workers))
	}
	if s.Head != "" {
		Set(object, s.Head, ofHead)
	}
	return Edit(t, object, "metadata.name: run")
}
