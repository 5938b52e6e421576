package trainjob

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// controllers are Trainer's account in its own install, and in Kubeflow's.
var controllers = []types.NamespacedName{
	{Namespace: "kubeflow-system", Name: "kubeflow-trainer-controller-manager"},
	{Namespace: "kubeflow", Name: "kubeflow-trainer-controller-manager"},
}

// jobSetSpec returns the runtime's template for it.
func (r *Run) jobSetSpec() map[string]any {
	return fieldpath.At[map[string]any](r.runtimeObject, "spec", "template", "spec")
}

// jobSet returns the JobSet that Trainer makes. It shares the pods' templates and a part of the runtime.
func (r *Run) jobSet() *unstructured.Unstructured {
	var jobs []any
	for _, pod := range r.Pods {
		pod.replicatedJob["name"] = pod.Job
		pod.replicatedJob["replicas"] = int64(pod.Replicas)
		jobSpec := untyped.Child(pod.replicatedJob, "template", "spec")
		jobSpec["parallelism"] = int64(pod.Parallelism)
		jobSpec["completions"] = int64(pod.Parallelism)
		jobs = append(jobs, pod.replicatedJob)
	}
	spec := map[string]any{}
	maps.Copy(spec, r.jobSetSpec())
	spec["replicatedJobs"] = jobs
	spec["suspend"] = ptr.Deref(r.TrainJob.Suspend, false)

	jobSet := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": batch.JobSetVersion, "kind": "JobSet", "metadata": map[string]any{"namespace": r.Namespace, "name": r.Name}, "spec": spec,
	}}
	untyped.CopyMetadata(jobSet.Object, r.jobSetMetadata())
	workload.SetOwner(jobSet, trainer.APIVersion, trainer.JobKind.Kind, r.Name)
	return jobSet
}

// jobSetMetadata returns an object with the JobSet's labels and annotations.
func (r *Run) jobSetMetadata() map[string]any {
	merged := map[string]any{}
	untyped.CopyMetadata(merged, fieldpath.At[map[string]any](r.runtimeObject, "spec", "template"))
	for _, patch := range untyped.ObjectsAt(r.Spec, "runtimePatches") {
		untyped.CopyMetadata(merged, fieldpath.At[map[string]any](patch, "trainingRuntimeSpec", "template"))
	}
	return merged
}
