package batch

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// minParallelism is the annotation that lets Kueue admit a Job with fewer pods.
const minParallelism = "kueue.x-k8s.io/job-min-parallelism"

// Jobs is the adapter of a Job that is applied by itself.
var Jobs = templated.New(templated.Layout{
	Templates:   []fieldpath.Pattern{"spec.template"},
	Counts:      []fieldpath.Pattern{"spec.parallelism", "spec.completions"},
	Adjustments: []fieldpath.Pattern{"spec.activeDeadlineSeconds", "spec.ttlSecondsAfterFinished", "spec.backoffLimit"},
	Suspend:     "spec.suspend", ManagedBy: "spec.managedBy", OwnController: batchv1.JobControllerName,
	Integrations: []string{queue.OfJobs}, IsBuiltIn: true, HasEnded: templated.EndsWith("Complete", "Failed"),
}, expandPlainJob)

func expandPlainJob(_ context.Context, _ cluster.View, o *templated.Object, spec *batchv1.JobSpec) workload.Expansion {
	job := o.Unstructured
	if len(o.GetName()) > validation.LabelValueMaxLength && !ptr.Deref(spec.ManualSelector, false) {
		o.Refuse(templated.NamePath, "has %d characters, and may have %d, since it becomes a label of the pods; shorten it", len(o.GetName()), validation.LabelValueMaxLength)
		job = job.DeepCopy()
		job.SetName("shortened") // so that the pods are not refused for it too
	}
	pods := podsOfJob(o, templated.Spec, spec)
	step := PodStep(pods)
	step.Build = func(*unstructured.Unstructured) *unstructured.Unstructured { return firstPod(job) }
	w := o.NewWorkload(step)
	w.Sizes = []workload.Size{sizeOfJob(templated.Spec, spec, o.GetAnnotations(), pods)}
	if o.Request.IsUpdate() {
		w.OwnPods = templated.SelectorOf(o.Object)
	}
	return templated.Workloads(w)
}

// podsOfJob also reports what the API server refuses in the spec at a path.
func podsOfJob(o *templated.Object, path *field.Path, spec *batchv1.JobSpec) *workload.PodSet {
	count := min(ptr.Deref(spec.Parallelism, 1), ptr.Deref(spec.Completions, math.MaxInt32))
	pods := o.PodSet(o.GetKind(), o.GetName(), path.Child("template"), spec.Template.Spec, int(count))
	o.RefuseNegative(path.Child("parallelism"), spec.Parallelism)
	o.RefuseNegative(path.Child("completions"), spec.Completions)
	o.RefuseNegative(path.Child("backoffLimit"), spec.BackoffLimit)
	RequireRestartPolicy(o, pods)
	if spec.PodFailurePolicy != nil && pods.Spec.RestartPolicy == corev1.RestartPolicyOnFailure {
		o.Refuse(pods.Locate.Path("spec.restartPolicy"), `must be "Never" in a Job with a podFailurePolicy; change it`)
	}
	switch mode := ptr.Deref(spec.CompletionMode, batchv1.NonIndexedCompletion); {
	case mode != batchv1.IndexedCompletion && mode != batchv1.NonIndexedCompletion:
		o.Refuse(path.Child("completionMode"), "%s is not a known mode; use Indexed or NonIndexed", finding.Quote(string(mode)))
	case mode == batchv1.IndexedCompletion && spec.Completions == nil && spec.Parallelism != nil:
		o.Refuse(path.Child("completions"), "is required in an Indexed Job; set it to %d", *spec.Parallelism)
	}
	return pods
}

// RequireRestartPolicy reports the pods of a Job that would restart "Always", which is the default.
func RequireRestartPolicy(o *templated.Object, pods *workload.PodSet) {
	if cmp.Or(pods.Spec.RestartPolicy, corev1.RestartPolicyAlways) != corev1.RestartPolicyAlways {
		return
	}
	fix := `set it to "Never" or "OnFailure"`
	if i := slices.IndexFunc(pods.Spec.Containers, func(c corev1.Container) bool { return c.RestartPolicy != nil }); i >= 0 {
		fix = fmt.Sprintf("the restartPolicy of the container %s belongs to the pod, so indent it less", finding.Quote(pods.Spec.Containers[i].Name))
	}
	o.Refuse(pods.Locate.Path("spec.restartPolicy"), `is "Always" unless it is set, which the pod of a Job cannot have; %s`, fix)
}

// sizeOfJob takes an Indexed Job for a gang, unless its pods run in turns anyway.
func sizeOfJob(path *field.Path, spec *batchv1.JobSpec, annotations map[string]string, pods *workload.PodSet) workload.Size {
	size := workload.Gang(path.Child("parallelism"), "parallelism", pods.Parallelism, pods)
	completions := int(ptr.Deref(spec.Completions, 1))
	if ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion && completions <= size.Value {
		size.Companion, size.CompanionValue = "completions", completions
	} else {
		size.Least = min(size.Value, 1)
	}
	if least, err := strconv.Atoi(annotations[minParallelism]); err == nil && least > 0 {
		size.Least, size.LeastInKueue = min(size.Least, least), min(size.Value, least)
	}
	if pods.PodsPerTurn > 0 {
		size.LeastInKueue = size.Least
	}
	return size
}
