package ray

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/object/crd"
)

// These have the fields of KubeRay 1.8.

type clusterSpec struct {
	RayVersion               string             `json:"rayVersion"`
	HeadGroupSpec            headGroup          `json:"headGroupSpec" schema:"required"`
	WorkerGroupSpecs         []workerGroup      `json:"workerGroupSpecs"`
	EnableInTreeAutoscaling  bool               `json:"enableInTreeAutoscaling"`
	AutoscalerOptions        *autoscalerOptions `json:"autoscalerOptions"`
	Suspend                  bool               `json:"suspend"`
	ManagedBy                string             `json:"managedBy"`
	HeadServiceAnnotations   map[string]string  `json:"headServiceAnnotations"`
	GCSFaultToleranceOptions crd.Open           `json:"gcsFaultToleranceOptions"`
	AuthOptions              crd.Open           `json:"authOptions"`
	HistoryServerOptions     crd.Open           `json:"historyServerOptions"`
	IdleSuspend              crd.Open           `json:"idleSuspend"`
	IdleTerminationOptions   crd.Open           `json:"idleTerminationOptions"`
	NetworkPolicy            crd.Open           `json:"networkPolicy"`
	TLSOptions               crd.Open           `json:"tlsOptions"`
	UpgradeStrategy          crd.Open           `json:"upgradeStrategy"`
}

// Group is what the head and a group of workers both have. It is exported only so that it can be decoded.
type Group struct {
	Template       corev1.PodTemplateSpec `json:"template"`
	RayStartParams map[string]string      `json:"rayStartParams"`
	Labels         map[string]string      `json:"labels"`
	Resources      map[string]string      `json:"resources"`
}

type headGroup struct {
	Group          `json:",inline"`
	ServiceType    string   `json:"serviceType"`
	EnableIngress  bool     `json:"enableIngress"`
	HeadService    crd.Open `json:"headService"`
	IngressOptions crd.Open `json:"ingressOptions"`
}

type workerGroup struct {
	Group              `json:",inline"`
	GroupName          string   `json:"groupName" schema:"required"`
	Replicas           int32    `json:"replicas"`
	MinReplicas        int32    `json:"minReplicas"`
	MaxReplicas        *int32   `json:"maxReplicas"`
	NumOfHosts         *int32   `json:"numOfHosts"`
	Suspend            bool     `json:"suspend"`
	IdleTimeoutSeconds int32    `json:"idleTimeoutSeconds"`
	Priority           int32    `json:"priority"`
	ScaleStrategy      crd.Open `json:"scaleStrategy"`
	LabelRefs          crd.Open `json:"labelRefs"`
}

type autoscalerOptions struct {
	Image              string                       `json:"image"`
	ImagePullPolicy    corev1.PullPolicy            `json:"imagePullPolicy"`
	Resources          *corev1.ResourceRequirements `json:"resources"`
	SecurityContext    *corev1.SecurityContext      `json:"securityContext"`
	VolumeMounts       []corev1.VolumeMount         `json:"volumeMounts"`
	Env                []corev1.EnvVar              `json:"env"`
	EnvFrom            []corev1.EnvFromSource       `json:"envFrom"`
	Command            []string                     `json:"command"`
	Args               []string                     `json:"args"`
	IdleTimeoutSeconds int32                        `json:"idleTimeoutSeconds"`
	UpscalingMode      string                       `json:"upscalingMode" enum:"Default Aggressive Conservative"`
	Version            string                       `json:"version" enum:"v1 v2"`
}

type jobSpec struct {
	RayClusterSpec            *clusterSpec            `json:"rayClusterSpec"`
	ClusterSelector           map[string]string       `json:"clusterSelector"`
	SubmissionMode            string                  `json:"submissionMode"`
	SubmitterPodTemplate      *corev1.PodTemplateSpec `json:"submitterPodTemplate"`
	SubmitterConfig           crd.Open                `json:"submitterConfig"`
	Entrypoint                string                  `json:"entrypoint"`
	EntrypointNumCpus         float64                 `json:"entrypointNumCpus"`
	EntrypointNumGpus         float64                 `json:"entrypointNumGpus"`
	EntrypointResources       string                  `json:"entrypointResources"`
	RuntimeEnvYAML            string                  `json:"runtimeEnvYAML"`
	JobID                     string                  `json:"jobId"`
	Metadata                  map[string]string       `json:"metadata"`
	Suspend                   bool                    `json:"suspend"`
	ManagedBy                 string                  `json:"managedBy"`
	ShutdownAfterJobFinishes  bool                    `json:"shutdownAfterJobFinishes"`
	TTLSecondsAfterFinished   *int32                  `json:"ttlSecondsAfterFinished"`
	ActiveDeadlineSeconds     *int32                  `json:"activeDeadlineSeconds"`
	PreRunningDeadlineSeconds *int32                  `json:"preRunningDeadlineSeconds"`
	BackoffLimit              *int32                  `json:"backoffLimit"`
	DeletionStrategy          crd.Open                `json:"deletionStrategy"`
}

type serviceSpec struct {
	RayClusterConfig clusterSpec `json:"rayClusterConfig" schema:"required"`
	ServeConfigV2    string      `json:"serveConfigV2"`
	ServeService     crd.Open    `json:"serveService"`
	UpgradeStrategy  struct {
		Type                  string   `json:"type"`
		ClusterUpgradeOptions crd.Open `json:"clusterUpgradeOptions"`
	} `json:"upgradeStrategy"`
	Suspend                            bool   `json:"suspend"`
	ManagedBy                          string `json:"managedBy"`
	ExcludeHeadPodFromServeSvc         bool   `json:"excludeHeadPodFromServeSvc"`
	RayClusterDeletionDelaySeconds     *int32 `json:"rayClusterDeletionDelaySeconds"`
	DeploymentUnhealthySecondThreshold *int32 `json:"deploymentUnhealthySecondThreshold"`
	ServiceUnhealthySecondThreshold    *int32 `json:"serviceUnhealthySecondThreshold"`
}
