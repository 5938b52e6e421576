package fit

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// applicant is what the pods of one replicated job ask of a node, read once for all nodes.
type applicant struct {
	Pod
	// confined says that its affinity is the placement's, and mayLeave that it can still go on a node outside its group.
	confined, mayLeave bool
	// selector is for any node, and selectorInGroup leaves out what the nodes of a group meet.
	selector, selectorInGroup nodeaffinity.RequiredNodeAffinity
	tolerations               []corev1.Toleration
	tolerates                 map[corev1.Taint]bool
	// labelKeys are the topology keys that a node must have.
	labelKeys []topologyKey
	// apart are the keys of whose domains each holds one of these pods at most, and together those of which one must hold all.
	apart, together []topologyKey
	// avoids are its required terms of anti-affinity.
	avoids []labels.Selector

	requests amounts
	// resources are those of requests that nodes provide, with GPUs first.
	resources []corev1.ResourceName
	ports     []Port
	volumes   []volume
	claims    *claims
	// flavor is Kueue's, or has no name.
	flavor flavor
}

// topologyKey is a label of nodes, and the field of the pod that names it.
type topologyKey struct{ label, podField string }

func (c *checker) newApplicant(pod Pod) *applicant {
	spec := pod.Admitted.Spec
	a := &applicant{
		Pod: pod, confined: slices.Contains(c.Placement.Jobs, pod.Job) && len(c.Placement.Terms) > 0,
		tolerations: spec.Tolerations, tolerates: map[corev1.Taint]bool{},
		requests: requestsOf(pod.Admitted), ports: hostPorts(pod.Admitted),
	}
	a.mayLeave = !a.confined || !c.Placement.Pinned
	a.selector = nodeaffinity.GetRequiredNodeAffinity(pod.Admitted)
	a.selectorInGroup = a.selector
	if a.confined {
		a.selectorInGroup = nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, requiredAffinity(spec.Affinity, c.withoutMetTerms))
	}
	a.resources = slices.DeleteFunc(a.requests.names(), c.servedByDRA)
	if i := slices.Index(a.resources, hardware.ResourceGPU); i > 0 {
		a.resources[0], a.resources[i] = a.resources[i], a.resources[0]
	}
	a.readTopology()
	a.volumes, a.claims = c.volumesOf(pod), c.claimsOf(pod)
	return a
}

// withoutMetTerms drops the placement's requirements. Admission may have added others, but after them.
func (c *checker) withoutMetTerms(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
	if met := c.Placement.Terms; len(requirements) >= len(met) && equality.Semantic.DeepEqual(requirements[:len(met)], met) {
		return requirements[len(met):]
	}
	return requirements
}

// requiredAffinity returns a required node affinity with only some of its requirements. It is nil if one term has none left.
func requiredAffinity(affinity *corev1.Affinity, keep func([]corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement) *corev1.Affinity {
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

// readTopology reads what the pod requires of its own run's pods. Those of others are not known.
func (a *applicant) readTopology() {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	own := labels.Set(a.Admitted.Labels)
	affinity := ptr.Deref(a.Admitted.Spec.Affinity, corev1.Affinity{})
	for i, term := range ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		selector := a.selectorOf(term)
		if term.TopologyKey == corev1.LabelHostname {
			a.avoids = append(a.avoids, selector)
		}
		if selector.Matches(own) && a.Replicas == 1 {
			a.apart = append(a.apart, topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.podAntiAffinity.%s[%d]", required, i)})
		}
	}
	for i, term := range ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		key := topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.podAffinity.%s[%d]", required, i)}
		a.labelKeys = append(a.labelKeys, key)
		if a.selectorOf(term).Matches(own) && a.Replicas == 1 {
			a.together = append(a.together, key)
		}
	}
	for i, spread := range a.Admitted.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			a.labelKeys = append(a.labelKeys, topologyKey{label: spread.TopologyKey, podField: fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)})
		}
	}
}

// selectorOf returns what a term matches in the pod's own namespace.
func (a *applicant) selectorOf(term corev1.PodAffinityTerm) labels.Selector {
	ownNamespace := len(term.Namespaces) == 0 && term.NamespaceSelector == nil || slices.Contains(term.Namespaces, a.Admitted.Namespace)
	everyNamespace := term.NamespaceSelector != nil && term.NamespaceSelector.Size() == 0
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil || len(term.MismatchLabelKeys) > 0 || !ownNamespace && !everyNamespace {
		return labels.Nothing()
	}
	return selector
}

// excludes reports whether a pod of each cannot share a node.
func (a *applicant) excludes(other *applicant) bool {
	avoids := func(a, other *applicant) bool {
		return slices.ContainsFunc(a.avoids, func(s labels.Selector) bool { return s.Matches(labels.Set(other.Admitted.Labels)) })
	}
	_, clashes := clash(a.ports, other.ports)
	return clashes || a != other && (avoids(a, other) || avoids(other, a))
}

// weight is about how many steps it takes to try the pod on one node.
func (a *applicant) weight() int {
	spec := a.Admitted.Spec
	steps := len(a.resources) + len(spec.NodeSelector) + len(a.labelKeys) + len(a.apart) + len(a.avoids) + len(a.volumes) + len(a.ports)*len(a.ports)
	if !a.confined {
		steps += spec.Affinity.Size() / 20
	}
	return steps + len(a.tolerations)/10
}
