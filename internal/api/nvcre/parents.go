package nvcre

import (
	corev1 "k8s.io/api/core/v1"
)

// RunSettings are the fields that a WorkloadRun, a Certification and each of its categories all have.
//
// +kubebuilder:validation:XValidation:rule="!has(self.nicResourceName) || !has(self.networkAttachments)",message="set only one of nicResourceName and networkAttachments"
type RunSettings struct {
	// +kubebuilder:validation:Minimum=1
	GPUsPerNode *int32 `json:"gpusPerNode,omitempty"`
	// +kubebuilder:validation:Minimum=0
	MlnxPerNode     *int32       `json:"mlnxPerNode,omitempty"`
	NICResourceName ResourceName `json:"nicResourceName,omitempty"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=16
	NetworkAttachments []NetworkAttachment           `json:"networkAttachments,omitempty"`
	EnableMNNVL        *bool                         `json:"enableMNNVL,omitempty"`
	ImagePullSecrets   []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	Thresholds         map[string]string             `json:"thresholds,omitempty"`
	WorkloadMetadata   *WorkloadMetadata             `json:"workloadMetadata,omitempty"`
}

// ResourceName is that of an extended resource.
//
// +kubebuilder:validation:MaxLength=253
// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$`
type ResourceName string

// NetworkAttachment gives each worker a secondary network, and one unit of its resource.
type NetworkAttachment struct {
	// +kubebuilder:validation:MaxLength=317
	Network      string       `json:"network"`
	ResourceName ResourceName `json:"resourceName"`
}

// Fabric is the network between the nodes.
//
// +kubebuilder:validation:Enum=efa;ib;roce;tcpxo
type Fabric string

// StorageSize is a number with an optional binary suffix.
//
// +kubebuilder:validation:Pattern=`^[0-9]+(\.[0-9]+)?(Ki|Mi|Gi|Ti|Pi|Ei)?$`
type StorageSize string

// The values of testScale, beside full-scale.
const (
	IntraNode     = "intra-node"
	IntraRack     = "intra-rack"
	DiagnoseScale = "diagnose"
)
