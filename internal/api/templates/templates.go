// Package templates describes bobrapet's catalog.
//
// +groupName=catalog.bubustack.io
// +versionName=v1alpha1
package templates

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EngramTemplate describes a worker.
//
// +kubebuilder:resource:scope=Cluster,shortName=etpl
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=.spec.version
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=.status.validationStatus
// +kubebuilder:printcolumn:name=Used,type=integer,JSONPath=.status.usageCount
type EngramTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              EngramSpec `json:"spec"`
	Status            Status     `json:"status,omitempty"`
}

// ImpulseTemplate describes a listener that starts work.
//
// +kubebuilder:resource:scope=Cluster,shortName=itpl
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Version,type=string,JSONPath=.spec.version
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=.status.validationStatus
// +kubebuilder:printcolumn:name=Used,type=integer,JSONPath=.status.usageCount
type ImpulseTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ImpulseSpec `json:"spec"`
	Status            Status      `json:"status,omitempty"`
}

// Spec is what both kinds share.
type Spec struct {
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=job;deployment;statefulset
	SupportedModes []string `json:"supportedModes"`
	// +kubebuilder:validation:MaxLength=512
	Image        string                `json:"image,omitempty"`
	ConfigSchema *runtime.RawExtension `json:"configSchema,omitempty"`
	SecretSchema map[string]Secret     `json:"secretSchema,omitempty"`
	Execution    *runtime.RawExtension `json:"execution,omitempty"`
}

// EngramSpec adds what a worker takes and gives.
type EngramSpec struct {
	Spec               `json:",inline"`
	InputSchema        *runtime.RawExtension `json:"inputSchema,omitempty"`
	OutputSchema       *runtime.RawExtension `json:"outputSchema,omitempty"`
	DeclaredOutputKeys []string              `json:"declaredOutputKeys,omitempty"`
}

// ImpulseSpec adds what a listener hands on.
type ImpulseSpec struct {
	Spec           `json:",inline"`
	ContextSchema  *runtime.RawExtension `json:"contextSchema,omitempty"`
	DeliveryPolicy *runtime.RawExtension `json:"deliveryPolicy,omitempty"`
}

// Secret is a credential that instances supply.
type Secret struct {
	Required    bool   `json:"required,omitempty"`
	Description string `json:"description,omitempty"`
	// +kubebuilder:validation:Enum=env;file;both
	MountType    string   `json:"mountType,omitempty"`
	EnvPrefix    string   `json:"envPrefix,omitempty"`
	MountPath    string   `json:"mountPath,omitempty"`
	ExpectedKeys []string `json:"expectedKeys,omitempty"`
}

// Status is the same for both kinds.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// +optional
	UsageCount int32 `json:"usageCount"`
	// +kubebuilder:validation:Enum=valid;invalid;unknown;pending
	ValidationStatus string   `json:"validationStatus,omitempty"`
	ValidationErrors []string `json:"validationErrors,omitempty"`
}
