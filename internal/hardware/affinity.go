package hardware

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Neighbour is a running pod that a selector matches.
type Neighbour struct {
	Occupant
	Node   string
	Labels labels.Set
}

// Avoidance is one term of a pod's required anti-affinity.
type Avoidance struct {
	TopologyKey string
	pods        labels.Selector
	namespaces  []string
	// byLabels selects further namespaces.
	byLabels labels.Selector
}

// AvoidancesOf leaves out the terms that are malformed, which the API server refuses.
func AvoidancesOf(pod *corev1.Pod) (all []Avoidance) {
	affinity := ptr.Deref(pod.Spec.Affinity, corev1.Affinity{})
	for _, term := range ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		pods, podsErr := metav1.LabelSelectorAsSelector(term.LabelSelector)
		byLabels, namespacesErr := metav1.LabelSelectorAsSelector(term.NamespaceSelector)
		avoidance := Avoidance{TopologyKey: term.TopologyKey, pods: pods, namespaces: term.Namespaces, byLabels: byLabels}
		if len(term.Namespaces) == 0 && term.NamespaceSelector == nil {
			avoidance.namespaces = []string{pod.Namespace}
		}
		if podsErr == nil && namespacesErr == nil {
			all = append(all, avoidance)
		}
	}
	return all
}

// Avoids reports whether the term matches a pod. It asks for the labels of the pod's namespace only if it goes by them.
func (a Avoidance) Avoids(pod *corev1.Pod, namespaceLabels func() labels.Set) bool {
	if !a.pods.Matches(labels.Set(pod.Labels)) {
		return false
	}
	_, selectsAny := a.byLabels.Requirements()
	return slices.Contains(a.namespaces, pod.Namespace) || selectsAny && (a.byLabels.Empty() || a.byLabels.Matches(namespaceLabels()))
}
