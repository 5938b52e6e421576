package nvcre

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

// WorkloadRun is one program on some GPU nodes. Its controller makes a Workflow of it.
//
// +kubebuilder:subresource:status
type WorkloadRun struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable after creation"
	Spec   WorkloadRunSpec       `json:"spec"`
	Status *runtime.RawExtension `json:"status,omitempty"`
}

// WorkloadRunSpec can never be edited.
type WorkloadRunSpec struct {
	RunSettings   `json:",inline"`
	Target        *fleet.Target  `json:"target,omitempty"`
	GangScheduler *GangScheduler `json:"gangScheduler,omitempty"`
	Fabric        Fabric         `json:"fabric,omitempty"`

	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`
	// +kubebuilder:validation:Minimum=1
	NumNodes       int32                        `json:"numNodes"`
	Framework      Framework                    `json:"framework"`
	Config         *RunConfig                   `json:"config,omitempty"`
	Env            []corev1.EnvVar              `json:"env,omitempty"`
	Volumes        []corev1.Volume              `json:"volumes,omitempty"`
	VolumeMounts   []corev1.VolumeMount         `json:"volumeMounts,omitempty"`
	InitContainers []corev1.Container           `json:"initContainers,omitempty"`
	Resources      *corev1.ResourceRequirements `json:"resources,omitempty"`
	Checkpoint     *RunCheckpoint               `json:"checkpoint,omitempty"`
	Orchestration  RunOrchestration             `json:"orchestration,omitempty"`

	GoodputMeasurement   *Measurement          `json:"goodputMeasurement,omitempty"`
	BandwidthMeasurement *BandwidthMeasurement `json:"bandwidthMeasurement,omitempty"`
	Overrides            []Override            `json:"overrides,omitempty"`
}

// Framework says how the program is started.
//
// +kubebuilder:validation:XValidation:rule="[has(self.torch), has(self.mpi), has(self.exec)].filter(set, set).size() == 1",message="set exactly one of torch, mpi and exec"
type Framework struct {
	Torch *TorchProgram `json:"torch,omitempty"`
	MPI   *MPIProgram   `json:"mpi,omitempty"`
	Exec  *ExecProgram  `json:"exec,omitempty"`
}

// TorchProgram is started by torchrun.
//
// +kubebuilder:validation:XValidation:rule="has(self.script) != has(self.module)",message="set exactly one of script and module"
type TorchProgram struct {
	// +kubebuilder:validation:MinLength=1
	Script string `json:"script,omitempty"`
	// +kubebuilder:validation:MinLength=1
	Module string   `json:"module,omitempty"`
	Args   []string `json:"args,omitempty"`
}

// MPIProgram is started by mpirun.
type MPIProgram struct {
	// +kubebuilder:validation:MinLength=1
	Binary string `json:"binary"`
	// +kubebuilder:validation:MinLength=1
	MpirunPath string   `json:"mpirunPath"`
	Args       []string `json:"args,omitempty"`
	MPIArgs    []string `json:"mpiArgs,omitempty"`
	// +kubebuilder:default=OpenMPI
	MPIImplementation string `json:"mpiImplementation,omitempty"`
}

// ExecProgram is started as it is, on each node.
type ExecProgram struct {
	// +kubebuilder:validation:MinItems=1
	Command []string `json:"command"`
	Args    []string `json:"args,omitempty"`
}

// RunConfig is the files at /config.
//
// +kubebuilder:validation:XValidation:rule="!has(self.inline) || !has(self.configMapRef)",message="set only one of inline and configMapRef"
type RunConfig struct {
	Inline       map[string]string            `json:"inline,omitempty"`
	ConfigMapRef *corev1.LocalObjectReference `json:"configMapRef,omitempty"`
}

// RunCheckpoint asks for a claim that outlives a restart.
type RunCheckpoint struct {
	StorageSize      StorageSize `json:"storageSize"`
	StorageClassName *string     `json:"storageClassName,omitempty"`
	// +kubebuilder:validation:Minimum=0
	MaxRestarts int32 `json:"maxRestarts,omitempty"`
}

// RunOrchestration says how the nodes are split into jobs.
type RunOrchestration struct {
	// +kubebuilder:validation:Enum=intra-node;intra-rack;full-scale
	TestScale string    `json:"testScale,omitempty"`
	Placement Placement `json:"placement,omitempty"`
	// +kubebuilder:validation:Minimum=1
	RepeatCount int32 `json:"repeatCount,omitempty"`
	// +kubebuilder:validation:Minimum=0
	MaxConcurrent int32  `json:"maxConcurrent,omitempty"`
	TimeoutPerJob string `json:"timeoutPerJob,omitempty"`
}
