package hardware

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// NUMASchedulerObject is the only name that the operator accepts for its NUMAResourcesScheduler.
	NUMASchedulerObject = "numaresourcesscheduler"
	// DefaultNUMASchedulerName is what pods use unless that object names another.
	DefaultNUMASchedulerName = "topo-aware-scheduler"
)

// NUMAScheduler is the state of the NUMA-aware scheduler. A nil one is unknown.
type NUMAScheduler struct {
	// Name is what pods must use.
	Name string
	// Problem says why it is not available, and is "" if it is.
	Problem string
}

// NoNUMAScheduler is the state of a cluster that has the CRD but no object.
func NoNUMAScheduler() *NUMAScheduler {
	return &NUMAScheduler{Name: DefaultNUMASchedulerName, Problem: "there is no NUMAResourcesScheduler"}
}

// ReadNUMAScheduler reads a NUMAResourcesScheduler object. It returns nil for one that cannot be read.
func ReadNUMAScheduler(object map[string]any) *NUMAScheduler {
	var typed numaResourcesScheduler
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object, &typed) != nil {
		return nil
	}
	s := &NUMAScheduler{Name: cmp.Or(typed.Status.SchedulerName, typed.Spec.SchedulerName, DefaultNUMASchedulerName)}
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

// Schedules reports whether pods with this schedulerName go through the NUMA plugin.
func (s *NUMAScheduler) Schedules(name string) bool {
	if s == nil {
		return name == DefaultNUMASchedulerName
	}
	return name == s.Name
}

// numaResourcesScheduler deploys a scheduler that knows NUMA zones.
type numaResourcesScheduler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              numaSchedulerSpec   `json:"spec,omitempty"`
	Status            numaSchedulerStatus `json:"status,omitempty"`
}

// numaSchedulerSpec keeps the settings that it does not spell out.
type numaSchedulerSpec struct {
	ImageSpec     string `json:"imageSpec"`
	SchedulerName string `json:"schedulerName,omitempty"`
}

// numaSchedulerStatus has the name that pods must use.
type numaSchedulerStatus struct {
	SchedulerName string             `json:"schedulerName,omitempty"`
	Conditions    []metav1.Condition `json:"conditions,omitempty"`
}
