package stack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// Run is what has become of a workload of any kind.
type Run struct {
	// Pods are all that it has, and Started counts those that run.
	Pods    []corev1.Pod
	Started int
	// Obstacle is what has stopped the others, in the words of the part that did.
	Obstacle string
}

// PlayWorkload creates one, whatever Gantry would say of it, and waits until it has some number of pods that run, or is stopped.
// All that comes of it must have a name that starts with its own. It is removed when the test ends.
func (s *Stack) PlayWorkload(t testing.TB, manifest map[string]any, wanted int) Run {
	t.Helper()
	created := (&unstructured.Unstructured{Object: manifest}).DeepCopy()
	t.Cleanup(func() { testkit.NoError(t, s.clear(created.GetNamespace())) })
	if err := s.controller.Create(t.Context(), created); err != nil {
		return Run{Obstacle: err.Error()}
	}
	if created.GetKind() == "CronJob" {
		s.makeDue(t, created)
	}
	return s.Await(t, created, wanted, func(*corev1.Pod) bool { return true })
}

// makeDue says that a CronJob last ran long ago, so that its controller starts a Job at once.
func (s *Stack) makeDue(t testing.TB, cronJob *unstructured.Unstructured) {
	longAgo := time.Now().AddDate(-1, 0, -1).UTC().Format(time.RFC3339)
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status": {"lastScheduleTime": %q}}`, longAgo))
	testkit.NoError(t, s.Client.Status().Patch(t.Context(), cronJob, patch))
}

// Await is the waiting of [Stack.PlayWorkload], for only some of a workload's pods.
func (s *Stack) Await(t testing.TB, stored *unstructured.Unstructured, wanted int, counts func(*corev1.Pod) bool) (run Run) {
	t.Helper()
	_, err := settle(t, func() sighting {
		var pods corev1.PodList
		testkit.NoError(t, s.seen.List(t.Context(), &pods, client.InNamespace(stored.GetNamespace())))
		run = Run{Pods: slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !strings.HasPrefix(pod.Name, stored.GetName()) || !counts(&pod) })}
		key := client.ObjectKeyFromObject(stored)
		seen := s.sightingOf(t, run.Pods, wanted, slices.Concat(s.refusedEvents(t, key), s.heldInQueue(t, key), s.lacksClassInQueue(t, stored)))
		run.Started = seen.started
		return seen
	})
	if err != nil {
		run.Obstacle = err.Error()
	}
	return run
}

var priorityClassName = regexp.MustCompile(`priorityClassName:([\w-]+)`)

// lacksClassInQueue is the one obstacle that no part speaks of: Kueue only logs that it can make no Workload without the pods' PriorityClass.
func (s *Stack) lacksClassInQueue(t testing.TB, queued *unstructured.Unstructured) (messages []string) {
	spec := fmt.Sprint(queued.Object["spec"])
	if !strings.Contains(spec, "suspend:true") && !strings.Contains(spec, "queue-name") {
		return nil
	}
	for _, named := range priorityClassName.FindAllStringSubmatch(spec, -1) {
		err := s.Client.Get(t.Context(), client.ObjectKey{Name: named[1]}, &schedulingv1.PriorityClass{})
		testkit.NoError(t, client.IgnoreNotFound(err))
		if err != nil {
			messages = append(messages, "Kueue: "+err.Error())
		}
	}
	return messages
}
