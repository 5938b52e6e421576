// Package trainer describes Kubeflow Trainer's API, as of v2.3.
//
// +groupName=trainer.kubeflow.org
// +versionName=v1alpha1
package trainer

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The API's group, and the kinds of runtime that a TrainJob can name.
const (
	Group              = "trainer.kubeflow.org"
	APIVersion         = Group + "/v1alpha1"
	KindRuntime        = "TrainingRuntime"
	KindClusterRuntime = "ClusterTrainingRuntime"
)

// JobKind is that of a TrainJob.
var JobKind = schema.FromAPIVersionAndKind(APIVersion, "TrainJob")

// TrainJob is one distributed run on a runtime.
//
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$') && size(self.metadata.name) <= 63",message="metadata.name must be an RFC 1035 label of at most 63 characters"
type TrainJob struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              TrainJobSpec `json:"spec"`
}

// TrainJobSpec is also the workload of a Workflow.
type TrainJobSpec struct {
	RuntimeRef  RuntimeRef   `json:"runtimeRef"`
	Initializer *Initializer `json:"initializer,omitempty"`
	Trainer     *Trainer     `json:"trainer,omitempty"`
	// +listType=map
	// +listMapKey=manager
	// +kubebuilder:validation:MaxItems=16
	RuntimePatches []RuntimePatch `json:"runtimePatches,omitempty"`
	// +kubebuilder:default=false
	Suspend *bool `json:"suspend,omitempty"`
	// +kubebuilder:validation:Minimum=1
	ActiveDeadlineSeconds int64 `json:"activeDeadlineSeconds,omitempty"`
	// +kubebuilder:default="trainer.kubeflow.org/trainjob-controller"
	// +kubebuilder:validation:Enum="trainer.kubeflow.org/trainjob-controller";"kueue.x-k8s.io/multikueue"
	ManagedBy string `json:"managedBy,omitempty"`
}

// RuntimeRef names the runtime that supplies the pod templates.
type RuntimeRef struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
	// +kubebuilder:default="trainer.kubeflow.org"
	APIGroup string `json:"apiGroup,omitempty"`
	// +kubebuilder:default=ClusterTrainingRuntime
	Kind string `json:"kind,omitempty"`
}

// Initializer says what to download before training starts.
type Initializer struct {
	Dataset *Download `json:"dataset,omitempty"`
	Model   *Download `json:"model,omitempty"`
}

// Download is a dataset or a model.
type Download struct {
	// +kubebuilder:validation:MaxLength=2048
	StorageURI string `json:"storageUri,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	Env       []corev1.EnvVar              `json:"env,omitempty"`
	SecretRef *corev1.LocalObjectReference `json:"secretRef,omitempty"`
}

// Trainer overrides the runtime's training container.
type Trainer struct {
	// +kubebuilder:validation:MaxLength=500
	Image string `json:"image,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Command []string `json:"command,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Args []string `json:"args,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	Env []corev1.EnvVar `json:"env,omitempty"`
	// +kubebuilder:validation:Minimum=0
	NumNodes         *int32                       `json:"numNodes,omitempty"`
	ResourcesPerNode *corev1.ResourceRequirements `json:"resourcesPerNode,omitempty"`
	// +kubebuilder:validation:Minimum=1
	NumProcPerNode *int32 `json:"numProcPerNode,omitempty"`
}

// RuntimePatch is one manager's changes to the runtime's JobSet.
type RuntimePatch struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Manager             string            `json:"manager"`
	Time                *metav1.Time      `json:"time,omitempty"`
	TrainingRuntimeSpec *RuntimeSpecPatch `json:"trainingRuntimeSpec,omitempty"`
}

// RuntimeSpecPatch mirrors RuntimeSpec.
type RuntimeSpecPatch struct {
	Template JobSetTemplatePatch `json:"template,omitempty"`
}

// JobSetTemplatePatch mirrors JobSetTemplate.
type JobSetTemplatePatch struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec     JobSetSpecPatch   `json:"spec,omitempty"`
}

// JobSetSpecPatch mirrors JobSetSpec.
type JobSetSpecPatch struct {
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	ReplicatedJobs []ReplicatedJobPatch `json:"replicatedJobs,omitempty"`
}

// ReplicatedJobPatch changes the replicated job of the same name.
type ReplicatedJobPatch struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name     string           `json:"name"`
	Template JobTemplatePatch `json:"template,omitempty"`
}

// JobTemplatePatch mirrors a batch Job's template.
type JobTemplatePatch struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec     JobSpecPatch      `json:"spec,omitempty"`
}

// JobSpecPatch mirrors a batch Job's spec.
type JobSpecPatch struct {
	Template PodTemplatePatch `json:"template,omitempty"`
}

// PodTemplatePatch mirrors a pod template.
type PodTemplatePatch struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec     PodSpecPatch      `json:"spec,omitempty"`
}

// PodSpecPatch is the part of a pod that a patch may change.
type PodSpecPatch struct {
	ServiceAccountName string `json:"serviceAccountName,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	InitContainers []ContainerPatch `json:"initContainers,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=64
	Containers []ContainerPatch `json:"containers,omitempty"`
	// +listType=map
	// +listMapKey=name
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	SecurityContext  *corev1.PodSecurityContext    `json:"securityContext,omitempty"`
	NodeSelector     map[string]string             `json:"nodeSelector,omitempty"`
	Affinity         *corev1.Affinity              `json:"affinity,omitempty"`
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=16
	SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates,omitempty"`
	// +kubebuilder:validation:Minimum=0
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
}

// ContainerPatch changes the container of the same name.
type ContainerPatch struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	Env []corev1.EnvVar `json:"env,omitempty"`
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=128
	VolumeMounts    []corev1.VolumeMount    `json:"volumeMounts,omitempty"`
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`
}
