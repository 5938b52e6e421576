package fake

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Workload returns that of a Job of two pods with 8 GPUs each, in the namespace "team". The edits are of the pod's
// template, and findings point into it as "pod". The number of pods is at "size", and the queue's name at "queue".
func Workload(t testkit.T, edits ...string) *workload.Workload {
	template := testkit.Object(t, `spec: {restartPolicy: Never, containers: [{name: main, image: trainer,
  resources: {requests: {nvidia.com/gpu: 8}, limits: {nvidia.com/gpu: 8}}}]}`, edits...)
	job := &unstructured.Unstructured{Object: testkit.Object(t, "{apiVersion: batch/v1, kind: Job, metadata: {name: train, namespace: team}, spec: {parallelism: 2}}")}
	testkit.Set(job.Object, "spec.template", template)
	pods, podStep, err := batch.ExpandJob(batch.Job{Name: "train", Object: job.Object, Replicas: 1, Locate: workload.At(nil)})
	testkit.NoError(t, err)
	pods.Locate = workload.At(field.NewPath("pod"))
	podStep.Path = pods.Locate.Path("spec")
	jobPath := field.NewPath("job")
	return &workload.Workload{
		Namespace: "team", Path: jobPath, Sizes: []workload.Size{{Path: field.NewPath("size")}}, LabelsPath: field.NewPath("labels"),
		Placement: workload.Placement{Path: jobPath},
		PodSets:   []*workload.PodSet{pods}, Queue: workload.QueueRef{Path: field.NewPath("queue"), Integrations: []string{"batch/job"}},
		Children: []workload.Step{{
			Name: "Job/train", Path: jobPath, Copies: 1, Children: []workload.Step{podStep},
			Build: func(*unstructured.Unstructured) *unstructured.Unstructured { return job.DeepCopy() },
			Refusal: func(cause metav1.StatusCause) finding.Finding {
				return finding.New(finding.PreflightJobSet, jobPath, "%s", cause.Message)
			},
		}},
	}
}

// Admitted returns the pod sets of a turn's first choice, as an API server with no plugins would.
func Admitted(turn workload.Turn) (admitted []workload.AdmittedPodSet) {
	for _, pods := range turn.Choices[0] {
		pod := &corev1.Pod{Spec: *pods.Spec.DeepCopy()}
		pod.Labels = (&unstructured.Unstructured{Object: pods.Template}).GetLabels()
		pod.Annotations = (&unstructured.Unstructured{Object: pods.Template}).GetAnnotations()
		workload.UseLimitsAsRequests(&pod.Spec)
		admitted = append(admitted, workload.AdmittedPodSet{QueuedPodSet: pods, Pod: pod})
	}
	return admitted
}
