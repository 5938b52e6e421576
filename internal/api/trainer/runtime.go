package trainer

import (
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// TrainingRuntime holds pod templates for the TrainJobs of its namespace.
type TrainingRuntime struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              RuntimeSpec `json:"spec,omitempty"`
}

// ClusterTrainingRuntime holds pod templates for every namespace.
//
// +kubebuilder:resource:scope=Cluster
type ClusterTrainingRuntime struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              RuntimeSpec `json:"spec,omitempty"`
}

// RuntimeSpec is the spec of both kinds of runtime.
type RuntimeSpec struct {
	MLPolicy       *MLPolicy             `json:"mlPolicy,omitempty"`
	PodGroupPolicy *runtime.RawExtension `json:"podGroupPolicy,omitempty"`
	Template       JobSetTemplate        `json:"template,omitempty"`
}

// MLPolicy picks the framework that Trainer configures.
//
// +kubebuilder:validation:XValidation:rule="[has(self.torch), has(self.mpi), has(self.jax), has(self.xgboost), has(self.flux)].filter(set, set).size() <= 1",message="set only one of torch, mpi, jax, xgboost and flux"
type MLPolicy struct {
	NumNodes *int32       `json:"numNodes,omitempty"`
	Torch    *TorchPolicy `json:"torch,omitempty"`
	MPI      *MPIPolicy   `json:"mpi,omitempty"`
	JAX      *NoSettings  `json:"jax,omitempty"`
	XGBoost  *NoSettings  `json:"xgboost,omitempty"`
	Flux     *FluxPolicy  `json:"flux,omitempty"`
}

// NoSettings is a framework that is only switched on.
type NoSettings struct{}

// TorchPolicy configures torchrun.
type TorchPolicy struct {
	EnvInjection *EnvInjection `json:"envInjection,omitempty"`
}

// EnvInjection lists further containers that get torchrun's variables.
type EnvInjection struct {
	// +kubebuilder:validation:MaxItems=16
	Targets []EnvTarget `json:"targets,omitempty"`
}

// EnvTarget names containers of one replicated job.
type EnvTarget struct {
	JobName string `json:"jobName"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	ContainerNames []string `json:"containerNames"`
}

// MPIPolicy configures mpirun.
type MPIPolicy struct {
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	NumProcPerNode *int32 `json:"numProcPerNode,omitempty"`
	// +kubebuilder:default=OpenMPI
	// +kubebuilder:validation:Enum=OpenMPI;""
	MPIImplementation string `json:"mpiImplementation,omitempty"`
	SSHAuthMountPath  string `json:"sshAuthMountPath,omitempty"`
	// +kubebuilder:default=false
	RunLauncherAsNode bool `json:"runLauncherAsNode,omitempty"`
}

// FluxPolicy configures the Flux Framework scheduler.
type FluxPolicy struct {
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	NumProcPerNode *int32 `json:"numProcPerNode,omitempty"`
}

// JobSetTemplate is the JobSet that a TrainJob becomes.
type JobSetTemplate struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec     JobSetSpec        `json:"spec,omitempty"`
}

// JobSetSpec spells out only the jobs, and keeps JobSet's other settings.
//
// +kubebuilder:pruning:PreserveUnknownFields
type JobSetSpec struct {
	// +listType=map
	// +listMapKey=name
	ReplicatedJobs []ReplicatedJob `json:"replicatedJobs,omitempty"`
}

// ReplicatedJob is one role in the run, such as the nodes or the launcher.
type ReplicatedJob struct {
	Name      string                  `json:"name"`
	GroupName string                  `json:"groupName,omitempty"`
	Template  batchv1.JobTemplateSpec `json:"template"`
	// +kubebuilder:default=1
	Replicas  *int32                 `json:"replicas,omitempty"`
	DependsOn []runtime.RawExtension `json:"dependsOn,omitempty"`
}
