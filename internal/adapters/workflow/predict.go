package workflow

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// These are the objects that the Workflow controller would create for the first job of a resolved Workflow, with its names, labels and placement.

const (
	labelManagedBy       = "app.kubernetes.io/managed-by"
	labelWorkflow        = nvcre.Group + "/workflow"
	labelGroup           = nvcre.Group + "/group"
	labelJob             = nvcre.Group + "/job"
	annotationUID        = nvcre.Group + "/workflow-uid"
	annotationGroupNodes = nvcre.Group + "/group-nodes"
)

// resolvedWorkflow is a Workflow and its nodes.
type resolvedWorkflow struct {
	Namespace, Name string
	Spec            map[string]any
	Nodes           *fleet.Selection
}

// createdObjects is what the controller creates.
type createdObjects struct {
	// Dependencies has one entry for each of the spec's, in the same order.
	Dependencies []*unstructured.Unstructured
	Job          *unstructured.Unstructured
	// TrainJob is nil for a workload of another kind. It shares its spec with the Job.
	TrainJob *unstructured.Unstructured

	orchestration nvcre.Orchestration
	Nodes         chosenNodes
	Placement     workload.Placement
	// SizedByNodes says that a job is as large as its group, whatever numNodes says.
	SizedByNodes bool
	// Written has each text that got the job's suffix, by what it has become.
	Written map[string]string
}

// Objects returns new objects, which share nothing with the spec.
func (w resolvedWorkflow) Objects() createdObjects {
	var orchestration nvcre.Orchestration
	_ = untyped.Convert(fieldpath.At[map[string]any](w.Spec, "orchestration"), &orchestration) // resolving checked the types
	spec := runtime.DeepCopyJSON(w.Spec)
	job := fieldpath.At[map[string]any](spec, "jobTemplate", "spec")
	if job == nil {
		job = map[string]any{}
	}
	var dependencies []map[string]any
	for _, item := range fieldpath.At[[]any](spec, "dependencies") {
		dependency := maps.Clone(item.(map[string]any))
		delete(dependency, "when")
		dependencies = append(dependencies, dependency)
	}

	trainJob := nvcre.TrainJobOf(spec)
	size := int(fieldpath.At[int64](trainJob, "trainer", "numNodes"))
	objects := createdObjects{orchestration: orchestration, Nodes: chooseNodes(w.Spec, orchestration, size, w.Nodes.Majority)}
	names := newNames(w.Name, orchestration.Iterations, len(objects.Nodes.Groups))
	objects.Written = renameJobScoped(job, dependencies, names)
	if trainJob != nil {
		objects.Placement = place(trainJob, orchestration, objects.Nodes, w.Nodes, names.job())
	}
	objects.SizedByNodes = objects.Placement.Pinned && (size < 1 || ptr.Deref(orchestration.Topology, nvcre.Topology{}).StrictDomain)
	if objects.SizedByNodes {
		untyped.Child(trainJob, "trainer")["numNodes"] = int64(max(1, len(objects.Nodes.firstGroupNames())))
	}
	monitor(job, orchestration)
	inheritThresholds(job, spec)

	workflow := Shorten(w.Name, maxName) // a longer one is reported by itself
	for _, dependency := range dependencies {
		objects.Dependencies = append(objects.Dependencies, w.own(dependency, map[string]any{labelWorkflow: workflow}, map[string]any{annotationUID: workload.AnyUID}))
	}
	annotations := map[string]any{}
	if objects.Placement.Pinned {
		annotations[annotationGroupNodes] = strings.Join(objects.Nodes.firstGroupNames(), ",")
	}
	objects.Job = w.own(
		map[string]any{"apiVersion": nvcre.APIVersion, "kind": "Job", "spec": job, "metadata": fieldpath.At[map[string]any](spec, "jobTemplate", "metadata")},
		map[string]any{labelManagedBy: "nvcre", labelWorkflow: workflow, labelGroup: firstGroup}, annotations)
	objects.Job.SetName(names.job())
	if trainJob != nil {
		metadata := runtime.DeepCopyJSON(fieldpath.At[map[string]any](job, "workloadMetadata"))
		objects.TrainJob = w.own(
			map[string]any{"apiVersion": trainer.APIVersion, "kind": "TrainJob", "spec": trainJob, "metadata": metadata},
			map[string]any{labelManagedBy: "nvcre", labelJob: names.job()}, nil)
		objects.TrainJob.SetName(names.trainJob())
	}
	return objects
}

// own puts an object in the Workflow's namespace, with the controller's labels and annotations.
func (w resolvedWorkflow) own(fields, labels, annotations map[string]any) *unstructured.Unstructured {
	metadata := untyped.Child(fields, "metadata")
	maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil })
	metadata["namespace"] = w.Namespace
	for section, added := range map[string]map[string]any{"labels": labels, "annotations": annotations} {
		for key, value := range added {
			_ = unstructured.SetNestedField(metadata, value, section, key) // the dry-run reports malformed metadata
		}
	}
	return &unstructured.Unstructured{Object: fields}
}

func monitor(job map[string]any, orchestration nvcre.Orchestration) {
	switch {
	case selectsCordoned(orchestration.Target):
		delete(job, "nodeHealthMonitor")
	case job["nodeHealthMonitor"] == nil:
		job["nodeHealthMonitor"] = map[string]any{"cel": map[string]any{"expression": "node.spec.unschedulable == true"}}
	}
}

func inheritThresholds(job, spec map[string]any) {
	performance := fieldpath.At[map[string]any](spec, "validation", "performance")
	if thresholds := fieldpath.At[map[string]any](performance, "thresholds", "thresholds"); len(thresholds) > 0 {
		job["thresholds"] = thresholds
	}
	if timeout := performance["measurementTimeout"]; timeout != nil {
		job["measurementTimeout"] = timeout
	}
}
