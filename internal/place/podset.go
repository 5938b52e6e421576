package place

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
	"github.com/gantry-admission/gantry/internal/workload"
)

// podSet is what the pods of one set ask of a node, read once for all nodes.
type podSet struct {
	workload.QueuedPodSet
	// isSteered says that the placement has set its node affinity.
	isSteered bool
	// mayLeaveGroup says that its pods can go on a node outside their group.
	mayLeaveGroup bool
	// selector is for any node. selectorInGroup leaves out the terms that every node of a group meets.
	selector, selectorInGroup nodeaffinity.RequiredNodeAffinity

	tolerations []corev1.Toleration
	// tolerates remembers the answer for each taint.
	tolerates map[corev1.Taint]bool
	// hasLostTolerations says that those of its flavor have replaced its own.
	hasLostTolerations bool

	// requiredLabels are the topology keys that a node must have.
	requiredLabels []topologyKey
	// antiAffinityKeys are topology keys. No two pods of this set may share a value of one.
	antiAffinityKeys []topologyKey
	// affinityKeys are topology keys. All pods of this set must share one value of each.
	affinityKeys []topologyKey
	// antiAffinitySelectors select the pods with which one of this set may not share a node.
	antiAffinitySelectors []labels.Selector

	requests hardware.Amounts
	// resources are those of requests that nodes provide, with GPUs first.
	resources []corev1.ResourceName
	ports     []hardware.Port
	volumes   []volume
	claims    *claims
}

// topologyKey is a label of nodes, and the field of the pod that names it.
type topologyKey struct{ label, podField string }

// newPodSet returns the pods as they are before a queue adds to them.
func (c *checker) newPodSet(admitted workload.AdmittedPodSet) *podSet {
	spec := admitted.Pod.Spec
	a := &podSet{
		QueuedPodSet: workload.QueuedPodSet{AdmittedPodSet: admitted},
		isSteered:    c.Placement.Steers(admitted.PodSet) && len(c.Placement.Terms) > 0,
		tolerations:  spec.Tolerations, tolerates: map[corev1.Taint]bool{},
		requests: hardware.RequestsOf(admitted.Pod), ports: hardware.HostPorts(admitted.Pod),
	}
	a.mayLeaveGroup = !a.isSteered || !c.Placement.Pinned
	a.selector = nodeaffinity.GetRequiredNodeAffinity(admitted.Pod)
	a.selectorInGroup = a.selector
	if a.isSteered {
		a.selectorInGroup = nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, hardware.RequiredAffinity(spec.Affinity, c.withoutMetTerms))
	}
	a.resources = slices.DeleteFunc(a.requests.Names(), c.servedByDRA)
	if i := slices.Index(a.resources, hardware.ResourceGPU); i > 0 {
		a.resources[0], a.resources[i] = a.resources[i], a.resources[0]
	}
	a.readTopology()
	a.volumes = c.volumesOf(admitted)
	a.claims = c.claimsOf(admitted)
	return a
}

// asQueued returns the pod sets with what one choice of their queue adds. Where that
// replaces a set's own tolerations, keepTolerations assumes a release which does not.
func asQueued(podSets []*podSet, choice []workload.QueuedPodSet, keepTolerations bool) (queued []*podSet) {
	for _, original := range podSets {
		a := *original
		a.QueuedPodSet = choice[slices.IndexFunc(choice, func(q workload.QueuedPodSet) bool { return q.PodSet == a.PodSet })]
		a.tolerates = map[corev1.Taint]bool{}
		a.hasLostTolerations = a.QueueReplacesTolerations && !keepTolerations && len(a.Flavor.Tolerations) > 0 && len(a.Spec.Tolerations) > 0
		if a.hasLostTolerations {
			a.tolerations = slices.DeleteFunc(slices.Clone(a.tolerations), a.isInTemplate)
		}
		a.tolerations = slices.Concat(a.tolerations, a.Flavor.Tolerations)
		queued = append(queued, &a)
	}
	return queued
}

func (a *podSet) isInTemplate(toleration corev1.Toleration) bool {
	return slices.ContainsFunc(a.Spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&toleration) })
}

// withoutMetTerms drops the placement's requirements. Admission may have added others, but after them.
func (c *checker) withoutMetTerms(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
	if met := c.Placement.Terms; len(requirements) >= len(met) && equality.Semantic.DeepEqual(requirements[:len(met)], met) {
		return requirements[len(met):]
	}
	return requirements
}

// readTopology reads what the pod requires of its own workload's pods. Those of others are not known.
func (a *podSet) readTopology() {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	own := labels.Set(a.Pod.Labels)
	affinity := ptr.Deref(a.Pod.Spec.Affinity, corev1.Affinity{})
	for i, term := range ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		selector := a.selectorOf(term)
		if term.TopologyKey == corev1.LabelHostname {
			a.antiAffinitySelectors = append(a.antiAffinitySelectors, selector)
		}
		if selector.Matches(own) && a.Replicas == 1 {
			a.antiAffinityKeys = append(a.antiAffinityKeys, topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.podAntiAffinity.%s[%d]", required, i)})
		}
	}
	for i, term := range ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		key := topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.podAffinity.%s[%d]", required, i)}
		a.requiredLabels = append(a.requiredLabels, key)
		if a.selectorOf(term).Matches(own) && a.Replicas == 1 {
			a.affinityKeys = append(a.affinityKeys, key)
		}
	}
	for i, spread := range a.Pod.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			a.requiredLabels = append(a.requiredLabels, topologyKey{label: spread.TopologyKey, podField: fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)})
		}
	}
}

// selectorOf returns what a term matches in the pod's own namespace.
func (a *podSet) selectorOf(term corev1.PodAffinityTerm) labels.Selector {
	ownNamespace := len(term.Namespaces) == 0 && term.NamespaceSelector == nil || slices.Contains(term.Namespaces, a.Pod.Namespace)
	everyNamespace := term.NamespaceSelector != nil && term.NamespaceSelector.Size() == 0
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil || len(term.MismatchLabelKeys) > 0 || !ownNamespace && !everyNamespace {
		return labels.Nothing()
	}
	return selector
}

// excludes reports whether a pod of each cannot share a node.
func (a *podSet) excludes(other *podSet) bool {
	avoids := func(a, other *podSet) bool {
		return slices.ContainsFunc(a.antiAffinitySelectors, func(s labels.Selector) bool { return s.Matches(labels.Set(other.Pod.Labels)) })
	}
	_, clashes := hardware.PortClash(a.ports, other.ports)
	return clashes || a != other && (avoids(a, other) || avoids(other, a))
}

// weight is about how many steps it takes to try the pod on one node.
func (a *podSet) weight() int {
	spec := a.Pod.Spec
	steps := len(a.resources) + len(spec.NodeSelector) + len(a.requiredLabels) + len(a.antiAffinityKeys) + len(a.antiAffinitySelectors) + len(a.volumes) + len(a.ports)*len(a.ports)
	if !a.isSteered {
		steps += spec.Affinity.Size() / 20
	}
	return steps + len(a.tolerations)/10
}
