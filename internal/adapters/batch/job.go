// Package batch has the adapters of Kubernetes' Job and CronJob, and of the JobSet that is made of Jobs.
// It makes their objects as their own controllers do.
package batch

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// CompletionIndex is the annotation, and the label, with the index of a Job's pod.
	CompletionIndex = batchv1.JobCompletionIndexAnnotation
)

var jobController = types.NamespacedName{Namespace: "kube-system", Name: "job-controller"}

// Job is a Job, or the template of some.
type Job struct {
	// Name is that of its pod set.
	Name string
	// Object has at least the spec.
	Object map[string]any
	// Replicas is the number of such Jobs.
	Replicas int
	Locate   workload.Locator
	// RefusalRule is for what the API server refuses in it. Without one it is preflight.jobset.
	RefusalRule finding.Rule
}

// ExpandJob returns the pods of a Job, and the step by which its controller makes the first of them.
func ExpandJob(job Job) (*workload.PodSet, workload.Step, error) {
	spec := fieldpath.At[map[string]any](job.Object, "spec")
	pods := &workload.PodSet{
		Noun: "job", Name: job.Name,
		Template: fieldpath.At[map[string]any](spec, "template"), Locate: job.Locate.Below("spec.template"),
		Replicas: job.Replicas, Parallelism: countOr1(spec["parallelism"]),
	}
	if spec["completions"] != nil {
		pods.Parallelism = min(pods.Parallelism, countOr1(spec["completions"]))
	}
	err := untyped.Convert(fieldpath.At[map[string]any](pods.Template, "spec"), &pods.Spec)
	return pods, PodStep(pods), err
}

// countOr1 reads a number of pods or of Jobs, whose default is 1.
func countOr1(value any) int {
	count, isSet := value.(int64)
	if !isSet {
		return 1
	}
	return int(max(count, 0))
}

// CheckRestartPolicy reports the one policy that no pod of a Job can have.
func CheckRestartPolicy(pods *workload.PodSet) []finding.Finding {
	if pods.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		return nil
	}
	return []finding.Finding{pods.Refusal("spec.restartPolicy", `the pod of a Job cannot restart "Always"; use "OnFailure" or "Never"`)}
}

// JobStep returns the step by which some controller makes a Job, which leads to that of its pods.
func JobStep(job Job, podStep workload.Step, creators []types.NamespacedName, build func(parent *unstructured.Unstructured) *unstructured.Unstructured) workload.Step {
	pods := podStep.PodSet
	return workload.Step{
		Name: "Job/" + job.Name, Path: podStep.Path, Creators: creators, Copies: job.Replicas, Build: build,
		IsNeverCreated: pods.Count() == 0, Children: []workload.Step{podStep},
		Refusal: func(cause metav1.StatusCause) finding.Finding { return jobRefusal(job, pods, cause) },
	}
}

// PodStep returns the step by which the Job controller makes the first pod of a set.
func PodStep(pods *workload.PodSet) workload.Step {
	return workload.Step{
		Name: "Pod/" + pods.Name, Path: pods.Locate.Path("spec"), Build: firstPod, PodSet: pods,
		Creators: []types.NamespacedName{jobController}, IsNeverCreated: pods.Count() == 0,
	}
}

// jobRefusal words a cause for which the API server refuses a Job.
func jobRefusal(job Job, pods *workload.PodSet, cause metav1.StatusCause) finding.Finding {
	if podField, isOfPod := strings.CutPrefix(cause.Field, "spec.template."); isOfPod {
		return pods.Refusal(podField, cause.Message)
	}
	return finding.New(cmp.Or(job.RefusalRule, finding.PreflightJobSet), job.Locate.Path(cmp.Or(cause.Field, "spec")), "the Job of %s would be refused: %s", finding.Quote(job.Name), cause.Message)
}

func isIndexed(job map[string]any) bool {
	return fieldpath.At[string](job, "spec", "completionMode") == string(batchv1.IndexedCompletion)
}

// firstPod returns the pod of index 0 that the Job controller makes.
func firstPod(job *unstructured.Unstructured) *unstructured.Unstructured {
	template := fieldpath.At[map[string]any](job.Object, "spec", "template")
	name := job.GetName()
	if isIndexed(job.Object) {
		name += "-0"
	}
	pod := workload.SharingTemplate(template, "v1", "Pod", name+"-"+templated.AnySuffix, job)
	pod.SetGenerateName(name + "-")
	maps.Copy(untyped.Child(pod.Object, "metadata", "labels"), map[string]any{
		batchv1.JobNameLabel: job.GetName(), "job-name": job.GetName(),
		batchv1.ControllerUidLabel: workload.AnyUID, "controller-uid": workload.AnyUID,
	})
	if isIndexed(job.Object) {
		addIndex(pod.Object, name)
	}
	return pod
}

func addIndex(pod map[string]any, hostname string) {
	spec := untyped.OwnChild(pod, "spec")
	spec["hostname"] = hostname
	untyped.Child(pod, "metadata", "labels")[CompletionIndex] = "0"
	untyped.Child(pod, "metadata", "annotations")[CompletionIndex] = "0"
	for _, list := range []string{"initContainers", "containers"} {
		containers := slices.Clone(fieldpath.At[[]any](spec, list))
		for i, item := range containers {
			if container, isObject := item.(map[string]any); isObject {
				containers[i] = withIndexVariable(container)
			}
		}
		if containers != nil {
			spec[list] = containers
		}
	}
}

func withIndexVariable(container map[string]any) map[string]any {
	const variable = "JOB_COMPLETION_INDEX"
	env := fieldpath.At[[]any](container, "env")
	if slices.ContainsFunc(env, func(v any) bool { return untyped.NameOf(v) == variable }) {
		return container
	}
	fromLabel := map[string]any{"fieldRef": map[string]any{"fieldPath": "metadata.labels['" + CompletionIndex + "']"}}
	container = maps.Clone(container)
	container["env"] = append(slices.Clip(env), map[string]any{"name": variable, "valueFrom": fromLabel})
	return container
}
