package stack

// A run counts as stopped only on the word of the part that stops it.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// sighting is the state of one run.
type sighting struct {
	pods       []corev1.Pod
	started    int
	hasStarted bool
	// progress changes as the run moves on.
	progress string
	obstacle string
}

var (
	// refusals are the reasons of the events by which the controllers say that they cannot go on.
	refusals = []string{
		"TrainJobResourcesCreationFailed", "JobCreationFailed", "FailedCreate", "FailedAttachVolume", "FailedResourceClaimCreation", "FailedBinding",
		"FailedCreatePod", "FailedCreateService", "MPIJobFailed", "ValidationError", "FailedToCreateHeadPod", "FailedToCreateWorkerPod", "FailedToCreateRayJobSubmitter",
		"InvalidRayClusterSpec", "InvalidRayClusterMetadata", "InvalidRayJobSpec", "InvalidRayServiceSpec",
	}
	// passing matches what they and the scheduler say while another controller catches up.
	passing = regexp.MustCompile(`status unknown for quota|waiting for ephemeral volume|has been modified|already exists|leader pod not yet scheduled|expected 1 leader pod`)
)

func (s *Stack) look(t testing.TB, trainJob client.ObjectKey) sighting {
	var pods corev1.PodList
	testkit.NoError(t, s.seen.List(t.Context(), &pods, client.InNamespace(trainJob.Namespace), client.MatchingLabels{labelJobSet: trainJob.Name}))
	jobSet := &unstructured.Unstructured{}
	jobSet.SetGroupVersionKind(jobSetKind)
	testkit.NoError(t, client.IgnoreNotFound(s.seen.Get(t.Context(), trainJob, jobSet)))

	var wanted int64
	jobs, _ := testkit.Get(jobSet.Object, "spec.replicatedJobs").([]any)
	for _, job := range jobs {
		parallelism, isSet := testkit.Get(job, "template.spec.parallelism").(int64)
		if !isSet {
			parallelism = 1
		}
		wanted += testkit.Get(job, "replicas").(int64) * parallelism
	}
	return s.sightingOf(t, pods.Items, int(wanted), slices.Concat(s.refusedEvents(t, trainJob), s.heldInQueue(t, trainJob), s.lacksClassInQueue(t, jobSet)))
}

// sightingOf takes the obstacles that are not those of a pod.
func (s *Stack) sightingOf(t testing.TB, pods []corev1.Pod, wanted int, obstacles []string) sighting {
	var bound, started int
	for _, pod := range pods {
		if pod.Spec.NodeName != "" {
			bound++
		}
		if pod.Status.Phase != corev1.PodPending {
			started++
		}
		obstacles = append(obstacles, s.obstacleOf(t, &pod))
	}
	obstacles = slices.DeleteFunc(obstacles, func(text string) bool { return text == "" || passing.MatchString(text) })
	return sighting{
		pods: pods, started: started, hasStarted: wanted > 0 && started >= wanted,
		progress: fmt.Sprintf("of %d pods, %d exist, %d are bound and %d have started", wanted, len(pods), bound, started),
		obstacle: strings.Join(slices.Compact(slices.Sorted(slices.Values(obstacles))), "\n"),
	}
}

func (s *Stack) obstacleOf(t testing.TB, pod *corev1.Pod) string {
	switch {
	case pod.Status.Phase != corev1.PodPending, pod.Status.NominatedNodeName != "" && pod.Spec.NodeName == "":
		return ""
	case pod.Spec.NodeName != "":
		return s.kubeletRefusal(t.Context(), pod)
	case pod.Spec.SchedulerName != corev1.DefaultSchedulerName && pod.Spec.SchedulerName != SecondScheduler:
		return "no scheduler takes the pod"
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			return cmp.Or(condition.Message, condition.Reason)
		}
	}
	return ""
}

func (s *Stack) refusedEvents(t testing.TB, run client.ObjectKey) (messages []string) {
	var events corev1.EventList
	testkit.NoError(t, s.seen.List(t.Context(), &events, client.InNamespace(run.Namespace), client.UnsafeDisableDeepCopy))
	for _, event := range events.Items {
		if slices.Contains(refusals, event.Reason) && strings.HasPrefix(event.InvolvedObject.Name, run.Name) {
			messages = append(messages, event.Message)
		}
	}
	return messages
}

func (s *Stack) heldInQueue(t testing.TB, run client.ObjectKey) (messages []string) {
	workloads := &unstructured.UnstructuredList{}
	workloads.SetGroupVersionKind(workloadKind)
	testkit.NoError(t, s.seen.List(t.Context(), workloads, client.InNamespace(run.Namespace)))
	for _, workload := range workloads.Items {
		conditions, _ := testkit.Get(workload.Object, "status.conditions").([]any)
		for _, condition := range conditions {
			isHeld := testkit.Get(condition, "type") == "QuotaReserved" && testkit.Get(condition, "status") == "False"
			if isHeld && strings.HasPrefix(fmt.Sprint(testkit.Get(workload.Object, "metadata.ownerReferences[0].name")), run.Name) {
				messages = append(messages, fmt.Sprint("Kueue: ", testkit.Get(condition, "message")))
			}
		}
	}
	return messages
}
