package fit

// A pod that names a scheduler which is not running stays Pending, with no event.

import (
	"cmp"
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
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
	var typed numaResourcesScheduler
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

// wellKnown has for each scheduler a kind that it cannot run without. No API lists
// schedulers, and any other name may be a profile of kube-scheduler.
var wellKnown = map[string]schema.GroupKind{
	kaiScheduler:                  kaiQueueKind,
	"runai-scheduler":             kaiQueueKind,
	"volcano":                     {Group: "scheduling.volcano.sh", Kind: "PodGroup"},
	"scheduler-plugins-scheduler": {Group: "scheduling.x-k8s.io", Kind: "PodGroup"},
}

func (c *checker) checkSchedulers(numa NUMA) {
	for _, pod := range c.Pods {
		name := pod.Spec.SchedulerName
		if kind, isKnown := wellKnown[name]; isKnown && !c.serves(kind) {
			c.Add(finding.New(finding.FitScheduler, locate(pod.Pod, "spec.schedulerName"),
				"the scheduler %s is not installed (the cluster does not serve %s), so the pods would stay Pending; install it, or remove the name",
				finding.Quote(name), kind))
		}
		if numa.Scheduler == nil && numa.Scheduler.schedules(name) {
			c.NotChecked = append(c.NotChecked, "whether the NUMA scheduler is available")
		}
		c.Add(numa.checkScheduler(pod.Pod)...)
	}
	if kind, path, makesOne := c.Run.PodGroupKind(); makesOne && !c.serves(kind) {
		c.Add(finding.New(finding.FitScheduler, path,
			"needs a %s, which the cluster does not serve, so Trainer creates nothing; install that scheduler, or remove the policy", kind))
	}
}

// serves is true where that is not known. No object has the empty name, so this takes no call.
func (c *checker) serves(kind schema.GroupKind) bool {
	_, err := c.cluster.Get(c.ctx, kind, c.Run.Namespace, "")
	if errors.Is(err, answer.ErrNotChecked) {
		c.NotChecked = append(c.NotChecked, "whether the pods' scheduler is installed")
	}
	return !errors.Is(err, answer.ErrNoKind)
}

func (n NUMA) checkScheduler(pod *run.Pod) []finding.Finding {
	name := pod.Spec.SchedulerName
	path := locate(pod, "spec.schedulerName")
	switch s := n.Scheduler; {
	case s == nil:
	case name == s.Name && s.Problem != "":
		return []finding.Finding{finding.New(finding.FitScheduler, path,
			"the NUMA scheduler %s is not available (%s), so the pods would stay Pending; see `kubectl describe numaresourcesscheduler`",
			finding.Quote(name), s.Problem)}
	case name == defaultSchedulerName && name != s.Name:
		return []finding.Finding{finding.New(finding.FitScheduler, path, "the NUMA scheduler of this cluster is named %s; use that name", finding.Quote(s.Name))}
	}
	return nil
}
