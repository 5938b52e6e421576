// Package numascheduler describes the scheduler of OpenShift's NUMA Resources Operator.
//
// +groupName=nodetopology.openshift.io
// +versionName=v1
package numascheduler

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NUMAResourcesScheduler deploys a scheduler that knows NUMA zones.
//
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
type NUMAResourcesScheduler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec,omitempty"`
	Status            Status `json:"status,omitempty"`
}

// Spec keeps the settings that it does not spell out.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Spec struct {
	ImageSpec     string `json:"imageSpec"`
	SchedulerName string `json:"schedulerName,omitempty"`
}

// Status has the name that pods must use.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Status struct {
	SchedulerName string             `json:"schedulerName,omitempty"`
	Conditions    []metav1.Condition `json:"conditions,omitempty"`
}
