package diagnose

// Before there is a pod, a run passes through several objects. Each says in its
// conditions, or in an event, why it has not made the next.

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const kueueGroup = "kueue.x-k8s.io"

var (
	workflowKind   = nvcre.WorkflowKind.GroupKind()
	jobKind        = schema.GroupKind{Group: nvcre.Group, Kind: "Job"}
	jobSetKind     = schema.GroupKind{Group: "jobset.x-k8s.io", Kind: "JobSet"}
	batchJobKind   = schema.GroupKind{Group: batchv1.GroupName, Kind: "Job"}
	rayClusterKind = schema.GroupKind{Group: "ray.io", Kind: "RayCluster"}
	workloadKind   = schema.GroupKind{Group: kueueGroup, Kind: "Workload"}

	// trainerStages are in the order in which one leads to the next.
	trainerStages = []schema.GroupKind{workflowKind, jobKind, trainer.JobKind.GroupKind(), jobSetKind, batchJobKind}
	// otherStages has what comes of each other kind before its pods do.
	otherStages = map[string][]schema.GroupKind{
		"WorkloadRun": trainerStages, "Certification": trainerStages,
		"CronJob": {batchJobKind}, "MPIJob": {batchJobKind},
		"Deployment": {{Group: appsv1.GroupName, Kind: "ReplicaSet"}}, "LeaderWorkerSet": {{Group: appsv1.GroupName, Kind: "StatefulSet"}},
		"RayJob": {rayClusterKind, batchJobKind}, "RayService": {rayClusterKind},
	}
)

func stagesAfter(kind schema.GroupKind) []schema.GroupKind {
	if i := slices.Index(trainerStages, kind); i >= 0 {
		return trainerStages[i+1:]
	}
	return otherStages[kind.Kind]
}

// refusalReasons are those of the events by which a controller says that it could not create the next object.
var refusalReasons = map[string]stop{
	"TrainJobResourcesCreationFailed": {cause: JobSetNotCreated, rule: finding.PreflightJobSet},
	"JobCreationFailed":               {cause: JobNotCreated, rule: finding.PreflightJobSet},
	"FailedCreatePod":                 {cause: PodNotCreated, rule: finding.PreflightAdmission},
	"FailedToCreateHeadPod":           {cause: PodNotCreated, rule: finding.PreflightAdmission},
	"FailedToCreateWorkerPod":         {cause: PodNotCreated, rule: finding.PreflightAdmission},
	"MPIJobFailed":                    {cause: PodNotCreated, rule: finding.PreflightAdmission},
	"ValidationError":                 {cause: PodNotCreated, rule: finding.WorkloadSpec},
	"InvalidRayClusterSpec":           {cause: PodNotCreated, rule: finding.WorkloadSpec},
	"InvalidRayClusterMetadata":       {cause: PodNotCreated, rule: finding.WorkloadSpec},
	"InvalidRayJobSpec":               {cause: PodNotCreated, rule: finding.WorkloadSpec},
	"InvalidRayServiceSpec":           {cause: PodNotCreated, rule: finding.WorkloadSpec},
	"FailedCreate":                    {cause: PodNotCreated, rule: finding.PreflightAdmission},
}

// stages are the objects of one run, with the events of its namespace.
type stages struct {
	objects []*unstructured.Unstructured
	pods    []corev1.Pod
	events  []corev1.Event
}

// stops returns a diagnosis for each object that holds up the run.
func (s stages) stops() (found []Diagnosis) {
	for _, object := range s.objects {
		if at := s.stopOf(object); at.cause != "" {
			found = append(found, Diagnosis{Object: object.GetKind() + "/" + object.GetName(), Cause: at.cause, Rule: at.rule, Message: at.message})
		}
	}
	if found != nil || len(s.pods) > 0 {
		return found
	}
	// A suspended object has said nothing else only if no queue has taken it up.
	for _, object := range s.objects {
		isSuspended := fieldpath.At[bool](object.Object, "spec", "suspend") || fieldpath.At[bool](object.Object, "spec", "runPolicy", "suspend")
		if isSuspended && object.GroupVersionKind().GroupKind() != workloadKind {
			return []Diagnosis{suspended(object)}
		}
	}
	return nil
}

func suspended(object *unstructured.Unstructured) Diagnosis {
	d := Diagnosis{Object: object.GetKind() + "/" + object.GetName(), Cause: Suspended, Message: "its spec.suspend is true; set it to false"}
	if fieldpath.At[bool](object.Object, "spec", "runPolicy", "suspend") {
		d.Message = "its spec.runPolicy.suspend is true; set it to false"
	}
	if queue := object.GetLabels()[kueueGroup+"/queue-name"]; queue != "" {
		d.Cause, d.Rule = Queued, finding.FitQueue
		d.Message = "Kueue has not admitted it to the queue " + finding.Quote(queue) + ", and gives no reason; see that its priority class exists, and Kueue's log"
	}
	return d
}

func (s stages) stopOf(object *unstructured.Unstructured) stop {
	if failed := conditionOf(object, "Failed", metav1.ConditionTrue); failed != "" {
		return stop{cause: Failed, message: failed}
	}
	hasEnded := cmp.Or(conditionOf(object, "Complete", metav1.ConditionTrue), conditionOf(object, "Completed", metav1.ConditionTrue),
		conditionOf(object, "Succeeded", metav1.ConditionTrue), conditionOf(object, "Finished", metav1.ConditionTrue)) != ""
	if hasEnded {
		return stop{}
	}
	if object.GroupVersionKind().GroupKind() == workloadKind {
		return stopInQueue(object)
	}
	refusal := s.lastRefusal(object.GetUID())
	if refusal == nil || s.hasAllChildren(object) {
		return stop{}
	}
	at := refusalReasons[refusal.Reason]
	at.message = refusal.Message
	if strings.Contains(at.message, "quota") {
		at.rule = finding.FitQuota
	}
	return at
}

func stopInQueue(workload *unstructured.Unstructured) stop {
	why := cmp.Or(conditionOf(workload, "QuotaReserved", metav1.ConditionFalse), conditionOf(workload, "Admitted", metav1.ConditionFalse))
	if why == "" {
		return stop{}
	}
	return stop{cause: Queued, rule: finding.FitQueue, message: why}
}

// conditionOf returns the reason and the message of a condition that has a status, or "".
func conditionOf(object *unstructured.Unstructured, name string, status metav1.ConditionStatus) string {
	for _, item := range fieldpath.At[[]any](object.Object, "status", "conditions") {
		condition, _ := item.(map[string]any)
		if condition["type"] == name && condition["status"] == string(status) {
			reason := cmp.Or(fieldpath.At[string](condition, "reason"), name)
			return strings.TrimSuffix(reason+": "+fieldpath.At[string](condition, "message"), ": ")
		}
	}
	return ""
}

func (s stages) lastRefusal(uid types.UID) (last *corev1.Event) {
	for i, event := range s.events {
		_, isRefusal := refusalReasons[event.Reason]
		if isRefusal && event.InvolvedObject.UID == uid && (last == nil || lastSeen(event).After(lastSeen(*last))) {
			last = &s.events[i]
		}
	}
	return last
}

// hasAllChildren tells a refusal that has passed from one that holds.
func (s stages) hasAllChildren(parent *unstructured.Unstructured) bool {
	var children int64
	for _, object := range s.objects {
		if isOwnedBy(object, parent.GetUID()) && object.GroupVersionKind().GroupKind() != workloadKind {
			children++
		}
	}
	for i := range s.pods {
		if isOwnedBy(&s.pods[i], parent.GetUID()) && s.pods[i].Status.Phase != corev1.PodFailed {
			children++
		}
	}
	var wanted int64
	if parent.GroupVersionKind().GroupKind() == rayClusterKind {
		wanted++ // the head
	}
	for _, count := range childCounts {
		for _, value := range count.Each(parent.Object) {
			number, _ := value.(int64)
			wanted += number
		}
	}
	isScaledAway := fieldpath.At[any](parent.Object, "spec", "replicas") == int64(0)
	return isScaledAway || children >= max(1, wanted)
}

// childCounts are the fields in which any kind says how many children it wants.
var childCounts = []fieldpath.Pattern{
	"spec.parallelism", "spec.replicas", "spec.replicatedJobs.*.replicas", "spec.workerGroupSpecs.*.replicas",
	"spec.mpiReplicaSpecs.%.replicas", "spec.pytorchReplicaSpecs.%.replicas",
}

func isOwnedBy(object metav1.Object, uid types.UID) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == uid })
}
