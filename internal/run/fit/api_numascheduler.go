package fit

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
