package hardware

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
)

// RequiredAffinity returns a required node affinity with only some of its requirements. It is nil if one term has none left.
func RequiredAffinity(affinity *corev1.Affinity, keep func([]corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement) *corev1.Affinity {
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	var rest corev1.NodeSelector
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		term.MatchExpressions = keep(term.MatchExpressions)
		if len(term.MatchExpressions)+len(term.MatchFields) == 0 {
			return nil
		}
		rest.NodeSelectorTerms = append(rest.NodeSelectorTerms, term)
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &rest}}
}

// Tolerates reports whether a taint lets a pod with some tolerations be scheduled.
func Tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return taint.Effect == corev1.TaintEffectPreferNoSchedule || scheduling.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, true)
}

// ExtendedResourceTolerations are those that the admission plugin of that name gives a pod.
func ExtendedResourceTolerations(requests Amounts) (tolerations []corev1.Toleration) {
	for name := range requests {
		if IsExtended(name) {
			tolerations = append(tolerations, corev1.Toleration{Key: string(name), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
		}
	}
	return tolerations
}

// passingTaints start the keys of taints that Kubernetes, autoscalers and node agents take off again.
var passingTaints = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/",
	"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler", "startup-taint.cluster-autoscaler.kubernetes.io/",
	"status-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/", "karpenter.sh/",
	"readiness.k8s.io/", "cloud.google.com/impending-node-termination", "NodeWithImpairedVolumes",
}

// IsPassing reports a taint that goes by itself.
func IsPassing(taint corev1.Taint) bool {
	return strings.HasSuffix(taint.Key, "/agent-not-ready") || slices.ContainsFunc(passingTaints, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}
