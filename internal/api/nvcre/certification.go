package nvcre

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Certification runs tests of NVIDIA's catalog on some GPU nodes, one after another. Each becomes a Workflow.
//
// +kubebuilder:subresource:status
type Certification struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable after creation"
	Spec   CertificationSpec     `json:"spec"`
	Status *runtime.RawExtension `json:"status,omitempty"`
}

// CertificationSpec can never be edited. Its options hold for each category that does not set them.
type CertificationSpec struct {
	Options       `json:",inline"`
	Target        fleet.Target   `json:"target"`
	GangScheduler *GangScheduler `json:"gangScheduler,omitempty"`
	Fabric        Fabric         `json:"fabric,omitempty"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	Categories []Category `json:"categories"`
}

// Category names a test of the catalog.
type Category struct {
	Domain  string  `json:"domain"`
	Variant string  `json:"variant"`
	Options Options `json:"options,omitempty"`
}

// Options tune a test.
type Options struct {
	RunSettings `json:",inline"`
	// +kubebuilder:validation:Minimum=1
	NodesPerJob *int32 `json:"nodesPerJob,omitempty"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Image string `json:"image,omitempty"`
	// +kubebuilder:validation:MaxItems=32
	Env []corev1.EnvVar `json:"env,omitempty"`
	// +kubebuilder:validation:Enum=devicePlugin;hostPath
	RDMADeviceAccess string             `json:"rdmaDeviceAccess,omitempty"`
	Resources        *TrainingResources `json:"resources,omitempty"`
	// +kubebuilder:validation:Enum=intra-node;intra-rack;diagnose;full-scale
	TestScale string `json:"testScale,omitempty"`

	EnableCheckpoint *bool       `json:"enableCheckpoint,omitempty"`
	StorageClassName *string     `json:"storageClassName,omitempty"`
	StorageSize      StorageSize `json:"storageSize,omitempty"`
	SaveInterval     *Count      `json:"saveInterval,omitempty"`
	SaveRetain       *Count      `json:"saveRetainInterval,omitempty"`
	SaveTopK         *Count      `json:"saveTopK,omitempty"`
	// +kubebuilder:validation:Minimum=0
	MaxRestarts *int32 `json:"maxRestarts,omitempty"`

	// +kubebuilder:validation:Minimum=-1
	MaxSteps            *int32 `json:"maxSteps,omitempty"`
	ExitDurationMins    *Count `json:"exitDurationMins,omitempty"`
	StartupStallTimeout *Count `json:"startupStallTimeoutSeconds,omitempty"`
	// +kubebuilder:validation:Pattern=`^[0-9]+[KMGT]?$`
	MaxBytes           string   `json:"maxBytes,omitempty"`
	NumIterations      *Count   `json:"numIterations,omitempty"`
	NumCycles          *Count   `json:"numCycles,omitempty"`
	RepeatCount        *Count   `json:"repeatCount,omitempty"`
	MinGroupSize       *Count   `json:"minGroupSize,omitempty"`
	MaxConcurrent      *int32   `json:"maxConcurrent,omitempty"`
	TimeoutPerJob      Duration `json:"timeoutPerJob,omitempty"`
	MeasurementTimeout Duration `json:"measurementTimeout,omitempty"`

	// SourceRepo may hold credentials, so it must never be shown.
	//
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(https|ssh)://[-A-Za-z0-9._~:/@%+]+$`
	SourceRepo string `json:"sourceRepo,omitempty"`
	// +kubebuilder:validation:MaxLength=259
	DCGMHost string `json:"dcgmHost,omitempty"`
}

// Count is at least 1.
//
// +kubebuilder:validation:Minimum=1
type Count int32

// Duration is one such as 1h30m.
//
// +kubebuilder:validation:Pattern=`^([0-9]+(h|m|s|ms))+$`
type Duration string

// TrainingResources are those of a training category's workers.
type TrainingResources struct {
	Limits   CPUAndMemory `json:"limits,omitempty"`
	Requests CPUAndMemory `json:"requests,omitempty"`
}

// CPUAndMemory are the two resources that can be set.
type CPUAndMemory struct {
	CPU    *resource.Quantity `json:"cpu,omitempty"`
	Memory *resource.Quantity `json:"memory,omitempty"`
}

// ByName returns those that are set.
func (r CPUAndMemory) ByName() corev1.ResourceList {
	amounts := corev1.ResourceList{}
	if r.CPU != nil {
		amounts[corev1.ResourceCPU] = *r.CPU
	}
	if r.Memory != nil {
		amounts[corev1.ResourceMemory] = *r.Memory
	}
	return amounts
}
