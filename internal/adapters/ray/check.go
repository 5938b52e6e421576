package ray

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// KubeRay's webhooks are off unless they are asked for. An object that its controller refuses is stored, and gets only an Event.

const ignored = "so KubeRay never acts on it"

// check reports what KubeRay refuses in a cluster.
func (c rayCluster) check() {
	c.checkGroup(c.HeadGroupSpec.Group, c.path.Child("headGroupSpec"))
	for i, group := range c.WorkerGroupSpecs {
		path := c.path.Child("workerGroupSpecs").Index(i)
		c.checkGroup(group.Group, path)
		c.RefuseNegative(path.Child("minReplicas"), &group.MinReplicas)
		if most := ptr.Deref(group.MaxReplicas, math.MaxInt32); group.MinReplicas > most {
			c.Refuse(path.Child("minReplicas"), "is above the maxReplicas of %d, %s; lower it, or raise that", most, ignored)
		}
		if group.Suspend && c.EnableInTreeAutoscaling {
			c.Refuse(path.Child("suspend"), "cannot be set in a cluster with an autoscaler, %s; set maxReplicas: 0 instead", ignored)
		}
	}
	hasFaultTolerance := c.GCSFaultToleranceOptions != nil || strings.EqualFold(c.GetAnnotations()[prefix+"ft-enabled"], "true")
	if i := slices.IndexFunc(c.HeadGroupSpec.main().Env, func(v corev1.EnvVar) bool { return v.Name == "RAY_REDIS_ADDRESS" }); i >= 0 && !hasFaultTolerance {
		c.Refuse(c.path.Child("headGroupSpec", "template", "spec", "containers").Index(0).Child("env").Index(i),
			"names a Redis without fault tolerance, %s; use gcsFaultToleranceOptions instead", ignored)
	}
}

func (c rayCluster) checkGroup(group Group, path *field.Path) {
	isStartParam := func(key string) bool { return group.RayStartParams[key] != "" }
	if len(group.Resources) > 0 && slices.ContainsFunc([]string{"num-cpus", "num-gpus", "memory", "resources"}, isStartParam) {
		c.Refuse(path.Child("resources"), "are also in rayStartParams, %s; keep them in one place", ignored)
	}
	if policy := cmp.Or(group.Template.Spec.RestartPolicy, corev1.RestartPolicyNever); c.hasAutoscalerV2() && policy != corev1.RestartPolicyNever {
		c.Doubt(path.Child("template", "spec", "restartPolicy"), `must be "Never" with the autoscaler v2, or KubeRay 1.6 never acts on it; remove it`)
	}
}
