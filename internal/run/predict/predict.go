// Package predict builds the objects that the Workflow controller would create
// for the first job of a resolved Workflow, with its names, labels and placement.
package predict

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

type object = map[string]any

const (
	labelWorkflow = nvcre.Group + "/workflow"
	annotationUID = nvcre.Group + "/workflow-uid"
	// anyUID stands for the Workflow's, which differs between a dry-run and the
	// apply after it and would keep the two from sharing results.
	anyUID = "00000000-0000-0000-0000-000000000000"
)

// Workflow is a resolved Workflow and its nodes.
type Workflow struct {
	Namespace, Name string
	Spec            map[string]any
	Nodes           *fleet.Selection
}

// Objects is what the controller creates.
type Objects struct {
	// Dependencies has one entry for each of the spec's, in the same order.
	Dependencies []*unstructured.Unstructured
	Job          *unstructured.Unstructured
	// TrainJob is nil for a workload of another kind.
	TrainJob *unstructured.Unstructured
}

// Objects returns new objects, which share nothing with the spec.
func (w Workflow) Objects() Objects {
	var orchestration nvcre.Orchestration
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fieldpath.At[object](w.Spec, "orchestration"), &orchestration) // resolving checked the types
	spec := runtime.DeepCopyJSON(w.Spec)
	job := fieldpath.At[object](spec, "jobTemplate", "spec")
	if job == nil {
		job = object{}
	}
	var dependencies []object
	for _, item := range fieldpath.At[[]any](spec, "dependencies") {
		dependency := maps.Clone(item.(object))
		delete(dependency, "when")
		dependencies = append(dependencies, dependency)
	}

	trainJob := nvcre.TrainJobOf(spec)
	size := int(fieldpath.At[int64](trainJob, "trainer", "numNodes"))
	names := newNames(w.Name, orchestration, size, len(w.Nodes.Majority))
	renameJobScoped(job, dependencies, names)
	if trainJob != nil {
		place(trainJob, orchestration, size, w.Nodes)
	}
	monitor(job, orchestration)
	inheritThresholds(job, spec)

	objects := Objects{Job: w.own(object{
		"apiVersion": nvcre.APIVersion, "kind": "Job", "spec": job, "metadata": fieldpath.At[object](spec, "jobTemplate", "metadata"),
	})}
	objects.Job.SetName(names.job())
	for _, dependency := range dependencies {
		owned := w.own(dependency)
		_ = unstructured.SetNestedField(owned.Object, anyUID, "metadata", "annotations", annotationUID) // the dry-run reports malformed metadata
		objects.Dependencies = append(objects.Dependencies, owned)
	}
	if trainJob != nil {
		objects.TrainJob = w.own(runtime.DeepCopyJSON(object{
			"apiVersion": trainer.APIVersion, "kind": "TrainJob", "spec": trainJob, "metadata": fieldpath.At[object](job, "workloadMetadata"),
		}))
		objects.TrainJob.SetName(names.trainJob())
	}
	return objects
}

// own puts an object in the Workflow's namespace, with the controller's label.
func (w Workflow) own(fields object) *unstructured.Unstructured {
	metadata := fieldpath.At[object](fields, "metadata")
	if metadata == nil {
		metadata = object{}
	}
	maps.DeleteFunc(metadata, func(_ string, value any) bool { return value == nil })
	fields["metadata"], metadata["namespace"] = metadata, w.Namespace
	_ = unstructured.SetNestedField(fields, shorten(w.Name, maxName), "metadata", "labels", labelWorkflow) // the dry-run reports malformed metadata
	return &unstructured.Unstructured{Object: fields}
}

func monitor(job object, orchestration nvcre.Orchestration) {
	switch {
	case selectsCordoned(orchestration.Target):
		delete(job, "nodeHealthMonitor")
	case job["nodeHealthMonitor"] == nil:
		job["nodeHealthMonitor"] = object{"cel": object{"expression": "node.spec.unschedulable == true"}}
	}
}

func inheritThresholds(job, spec object) {
	performance := fieldpath.At[object](spec, "validation", "performance")
	if thresholds := fieldpath.At[object](performance, "thresholds", "thresholds"); performance["enabled"] == true && thresholds != nil && job["thresholds"] == nil {
		job["thresholds"] = thresholds
	}
}
