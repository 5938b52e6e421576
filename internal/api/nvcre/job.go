package nvcre

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/api/trainer"
)

// Job runs one workload on one group of nodes.
type Job struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              JobSpec `json:"spec"`
}

// JobSpec carries its immutability rules into the Workflow's job template.
//
// +kubebuilder:validation:XValidation:rule="has(self.workloadMetadata) == has(oldSelf.workloadMetadata)",message="workloadMetadata cannot be added or removed after creation"
// +kubebuilder:validation:XValidation:rule="has(self.nodeHealthMonitor) == has(oldSelf.nodeHealthMonitor)",message="nodeHealthMonitor cannot be added or removed after creation"
// +kubebuilder:validation:XValidation:rule="has(self.goodputMeasurement) == has(oldSelf.goodputMeasurement)",message="goodputMeasurement cannot be added or removed after creation"
// +kubebuilder:validation:XValidation:rule="has(self.bandwidthMeasurement) == has(oldSelf.bandwidthMeasurement)",message="bandwidthMeasurement cannot be added or removed after creation"
type JobSpec struct {
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="workload is immutable"
	Workload Workload `json:"workload"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="workloadMetadata is immutable"
	WorkloadMetadata *WorkloadMetadata `json:"workloadMetadata,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="nodeHealthMonitor is immutable"
	NodeHealthMonitor *HealthMonitor `json:"nodeHealthMonitor,omitempty"`
	Checkpoint        *Checkpoint    `json:"checkpoint,omitempty"`
	// +kubebuilder:validation:Minimum=1
	StallMultiplier *int32 `json:"stallMultiplier,omitempty"`
	// +kubebuilder:validation:Minimum=1
	StartupStallTimeoutSeconds *int32 `json:"startupStallTimeoutSeconds,omitempty"`
	// +kubebuilder:validation:Minimum=1
	SchedulingStallGraceSeconds *int32 `json:"schedulingStallGraceSeconds,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="goodputMeasurement is immutable"
	GoodputMeasurement *Measurement `json:"goodputMeasurement,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="bandwidthMeasurement is immutable"
	BandwidthMeasurement *BandwidthMeasurement `json:"bandwidthMeasurement,omitempty"`
	Thresholds           map[string]string     `json:"thresholds,omitempty"`
	MeasurementTimeout   string                `json:"measurementTimeout,omitempty"`
	ComponentResults     *ComponentResults     `json:"componentResults,omitempty"`
}

// Workload has one kind so far.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:MaxProperties=1
type Workload struct {
	TrainJob *trainer.TrainJobSpec `json:"trainJob,omitempty"`
}

// WorkloadMetadata is copied to the workload.
type WorkloadMetadata struct {
	// +kubebuilder:validation:MaxProperties=32
	Labels map[string]string `json:"labels,omitempty"`
}

// HealthMonitor fails a job when one of its nodes meets a condition.
type HealthMonitor struct {
	CEL *HealthExpression `json:"cel,omitempty"`
}

// HealthExpression is CEL over a node.
type HealthExpression struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	Expression string `json:"expression"`
}

// Checkpoint lets a job restart from a volume.
type Checkpoint struct {
	PVCName     string `json:"pvcName"`
	MaxRestarts *int32 `json:"maxRestarts,omitempty"`
}

// Measurement reads figures from the logs.
type Measurement struct {
	LogProfileRef  string `json:"logProfileRef"`
	SampleInterval string `json:"sampleInterval,omitempty"`
}

// BandwidthMeasurement is a Measurement of one kind of test.
type BandwidthMeasurement struct {
	Measurement `json:",inline"`
	TestType    string `json:"testType,omitempty"`
}

// ComponentResults says which container reports results.
type ComponentResults struct {
	// +kubebuilder:validation:MaxLength=63
	Producer string `json:"producer"`
	// +kubebuilder:validation:MaxLength=63
	ContainerName string `json:"containerName,omitempty"`
	// +kubebuilder:validation:MaxLength=63
	ReplicatedJobName string `json:"replicatedJobName,omitempty"`
}

// LogProfile says how to read a Measurement. Gantry only asks whether one exists.
//
// +kubebuilder:resource:scope=Cluster
type LogProfile struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              *runtime.RawExtension `json:"spec,omitempty"`
}
