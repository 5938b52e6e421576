// Package bubustack describes the instances of bobrapet's templates.
//
// +groupName=bubustack.io
// +versionName=v1alpha1
package bubustack

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Engram is a configured EngramTemplate.
//
// +kubebuilder:subresource:status
type Engram struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              EngramSpec            `json:"spec"`
	Status            *runtime.RawExtension `json:"status,omitempty"`
}

// Impulse is a configured ImpulseTemplate.
//
// +kubebuilder:subresource:status
type Impulse struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              ImpulseSpec           `json:"spec"`
	Status            *runtime.RawExtension `json:"status,omitempty"`
}

// Spec is what both kinds share.
type Spec struct {
	// +kubebuilder:validation:MaxLength=64
	Version     string                `json:"version,omitempty"`
	TemplateRef TemplateRef           `json:"templateRef"`
	With        *runtime.RawExtension `json:"with,omitempty"`
	Secrets     map[string]string     `json:"secrets,omitempty"`
}

// TemplateRef names a template, and may pin its version.
type TemplateRef struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version,omitempty"`
	UID     string `json:"uid,omitempty"`
}

// Mode is the kind of workload that runs an instance.
//
// +kubebuilder:validation:Enum=job;deployment;statefulset
type Mode string

// EngramSpec adds how a worker runs.
type EngramSpec struct {
	Spec            `json:",inline"`
	Mode            Mode                  `json:"mode,omitempty"`
	ExecutionPolicy *runtime.RawExtension `json:"executionPolicy,omitempty"`
	Overrides       *runtime.RawExtension `json:"overrides,omitempty"`
	Transport       *runtime.RawExtension `json:"transport,omitempty"`
}

// ImpulseSpec adds how a listener runs, and what it starts.
type ImpulseSpec struct {
	Spec           `json:",inline"`
	StoryRef       runtime.RawExtension  `json:"storyRef"`
	Mapping        *runtime.RawExtension `json:"mapping,omitempty"`
	DeliveryPolicy *runtime.RawExtension `json:"deliveryPolicy,omitempty"`
	Throttle       *runtime.RawExtension `json:"throttle,omitempty"`
	Workload       *Workload             `json:"workload,omitempty"`
	Service        *runtime.RawExtension `json:"service,omitempty"`
	Execution      *runtime.RawExtension `json:"execution,omitempty"`
}

// Workload defaults to a mode that no Impulse can use, as in bobrapet.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Workload struct {
	// +kubebuilder:default=job
	Mode Mode `json:"mode,omitempty"`
}
