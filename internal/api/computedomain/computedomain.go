// Package computedomain describes the ComputeDomain of NVIDIA's DRA driver.
//
// +groupName=resource.nvidia.com
// +versionName=v1beta1
package computedomain

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ComputeDomain reserves nodes that share an NVLink fabric.
type ComputeDomain struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec `json:"spec"`
}

// Spec spells out only the size, and keeps the driver's other settings.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Spec struct {
	// +kubebuilder:validation:Minimum=0
	NumNodes int `json:"numNodes,omitempty"`
}
