package lws

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// spec has the fields of LeaderWorkerSet 0.10.
type spec struct {
	Replicas             *int32        `json:"replicas"`
	LeaderWorkerTemplate groupTemplate `json:"leaderWorkerTemplate" schema:"required"`
	StartupPolicy        string        `json:"startupPolicy" enum:"LeaderCreated LeaderReady"`
	RolloutStrategy      struct {
		Type                       string `json:"type"`
		RollingUpdateConfiguration struct {
			MaxSurge       *intstr.IntOrString `json:"maxSurge"`
			MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
			Partition      int32               `json:"partition"`
		} `json:"rollingUpdateConfiguration"`
	} `json:"rolloutStrategy"`
	NetworkConfig struct {
		SubdomainPolicy string `json:"subdomainPolicy" enum:"Shared UniquePerReplica"`
	} `json:"networkConfig"`
}

type groupTemplate struct {
	Size           *int32                  `json:"size"`
	LeaderTemplate *corev1.PodTemplateSpec `json:"leaderTemplate"`
	WorkerTemplate corev1.PodTemplateSpec  `json:"workerTemplate" schema:"required"`
	RestartPolicy  string                  `json:"restartPolicy"`
	SubGroupPolicy *struct {
		SubGroupPolicyType string `json:"subGroupPolicyType"`
		SubGroupSize       int32  `json:"subGroupSize"`
	} `json:"subGroupPolicy"`
	VolumeClaimTemplates                 []corev1.PersistentVolumeClaim                          `json:"volumeClaimTemplates"`
	PersistentVolumeClaimRetentionPolicy *appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy `json:"persistentVolumeClaimRetentionPolicy"`
}
