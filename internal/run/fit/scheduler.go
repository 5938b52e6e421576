package fit

// A pod that names a scheduler which is not running stays Pending, with no event.

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/api/numascheduler"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// SchedulerObject is the only name that the operator accepts for its NUMAResourcesScheduler.
	SchedulerObject      = "numaresourcesscheduler"
	defaultSchedulerName = "topo-aware-scheduler"
)

// Scheduler is the state of the NUMA-aware scheduler. A nil one is unknown.
type Scheduler struct {
	// Name is what pods must use.
	Name string
	// Problem says why it is not available, and is "" if it is.
	Problem string
}

// NoScheduler is the state of a cluster that has the CRD but no object.
func NoScheduler() *Scheduler {
	return &Scheduler{Name: defaultSchedulerName, Problem: "there is no NUMAResourcesScheduler"}
}

// ReadScheduler reads a NUMAResourcesScheduler object. It returns nil for one that cannot be read.
func ReadScheduler(object map[string]any) *Scheduler {
	var typed numascheduler.NUMAResourcesScheduler
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object, &typed) != nil {
		return nil
	}
	s := &Scheduler{Name: cmp.Or(typed.Status.SchedulerName, typed.Spec.SchedulerName, defaultSchedulerName)}
	available := meta.FindStatusCondition(typed.Status.Conditions, "Available")
	degraded := meta.FindStatusCondition(typed.Status.Conditions, "Degraded")
	switch {
	case degraded != nil && degraded.Status == metav1.ConditionTrue:
		s.Problem = "it is Degraded: " + finding.Quote(degraded.Reason)
	case available == nil || available.Status != metav1.ConditionTrue:
		s.Problem = "it does not report Available"
	case available.ObservedGeneration != 0 && available.ObservedGeneration < typed.Generation:
		s.Problem = "its status is older than its spec"
	case typed.Status.SchedulerName == "":
		s.Problem = "its status has no schedulerName yet"
	}
	return s
}

// schedules reports whether pods with this schedulerName go through the NUMA plugin.
func (s *Scheduler) schedules(name string) bool {
	if s == nil {
		return name == defaultSchedulerName
	}
	return name == s.Name
}

// NotChecked names what goes unjudged where the NUMA scheduler's state is not known.
func (n NUMA) NotChecked(pods []*run.Pod) []string {
	for _, pod := range pods {
		if n.Scheduler == nil && n.Scheduler.schedules(pod.Spec.SchedulerName) {
			return []string{"whether the NUMA scheduler is available"}
		}
	}
	return nil
}

func (n NUMA) checkScheduler(pod *run.Pod) []finding.Finding {
	name := pod.Spec.SchedulerName
	path, _ := pod.Locate("spec.schedulerName")
	switch s := n.Scheduler; {
	case s == nil:
	case name == s.Name && s.Problem != "":
		return []finding.Finding{finding.New(finding.FitScheduler, path, "the NUMA scheduler %s is not available (%s), so the pods would stay Pending; see `kubectl describe numaresourcesscheduler`",
			finding.Quote(name), s.Problem)}
	case name == defaultSchedulerName && name != s.Name:
		return []finding.Finding{finding.New(finding.FitScheduler, path, "the NUMA scheduler of this cluster is named %s; use that name", finding.Quote(s.Name))}
	}
	return nil
}
