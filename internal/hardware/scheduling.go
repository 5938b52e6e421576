package hardware

import (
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
