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
	set := &podSet{
		QueuedPodSet: workload.QueuedPodSet{AdmittedPodSet: admitted},
		isSteered:    c.Placement.Steers(admitted.PodSet) && len(c.Placement.Terms) > 0,
		tolerations:  spec.Tolerations, tolerates: map[corev1.Taint]bool{},
		requests: hardware.RequestsOf(admitted.Pod), ports: hardware.HostPorts(admitted.Pod),
	}
	set.mayLeaveGroup = !set.isSteered || !c.Placement.Pinned
	set.selector = nodeaffinity.GetRequiredNodeAffinity(admitted.Pod)
	set.selectorInGroup = set.selector
	if set.isSteered {
		set.selectorInGroup = nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, hardware.RequiredAffinity(spec.Affinity, c.withoutMetTerms))
	}
	set.resources = slices.DeleteFunc(set.requests.Names(), c.servedByDRA)
	if i := slices.Index(set.resources, hardware.ResourceGPU); i > 0 {
		set.resources[0], set.resources[i] = set.resources[i], set.resources[0]
	}
	set.readTopology()
	set.volumes = c.volumesOf(admitted)
	set.claims = c.claimsOf(admitted)
	return set
}

// asQueued returns the pod sets with what one choice of their queue adds. Where that
// replaces a set's own tolerations, keepTolerations assumes a release which does not.
func asQueued(podSets []*podSet, choice []workload.QueuedPodSet, keepTolerations bool) (queued []*podSet) {
	for _, original := range podSets {
		set := *original
		set.QueuedPodSet = choice[slices.IndexFunc(choice, func(q workload.QueuedPodSet) bool { return q.PodSet == set.PodSet })]
		set.tolerates = map[corev1.Taint]bool{}
		set.hasLostTolerations = set.QueueReplacesTolerations && !keepTolerations && len(set.Flavor.Tolerations) > 0 && len(set.Spec.Tolerations) > 0
		if set.hasLostTolerations {
			set.tolerations = slices.DeleteFunc(slices.Clone(set.tolerations), set.isInTemplate)
		}
		set.tolerations = slices.Concat(set.tolerations, set.Flavor.Tolerations)
		queued = append(queued, &set)
	}
	return queued
}

func (set *podSet) isInTemplate(toleration corev1.Toleration) bool {
	return slices.ContainsFunc(set.Spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&toleration) })
}

// withoutMetTerms drops the placement's requirements. Admission may have added others, but after them.
func (c *checker) withoutMetTerms(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
	if met := c.Placement.Terms; len(requirements) >= len(met) && equality.Semantic.DeepEqual(requirements[:len(met)], met) {
		return requirements[len(met):]
	}
	return requirements
}

// readTopology reads what the pod requires of its own workload's pods. Those of others are not known.
func (set *podSet) readTopology() {
	const required = "requiredDuringSchedulingIgnoredDuringExecution"
	own := labels.Set(set.Pod.Labels)
	affinity := ptr.Deref(set.Pod.Spec.Affinity, corev1.Affinity{})
	for i, term := range ptr.Deref(affinity.PodAntiAffinity, corev1.PodAntiAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		selector := set.selectorOf(term)
		if term.TopologyKey == corev1.LabelHostname {
			set.antiAffinitySelectors = append(set.antiAffinitySelectors, selector)
		}
		if selector.Matches(own) && set.Replicas == 1 {
			set.antiAffinityKeys = append(set.antiAffinityKeys, topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.podAntiAffinity.%s[%d]", required, i)})
		}
	}
	for i, term := range ptr.Deref(affinity.PodAffinity, corev1.PodAffinity{}).RequiredDuringSchedulingIgnoredDuringExecution {
		key := topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.podAffinity.%s[%d]", required, i)}
		set.requiredLabels = append(set.requiredLabels, key)
		if set.selectorOf(term).Matches(own) && set.Replicas == 1 {
			set.affinityKeys = append(set.affinityKeys, key)
		}
	}
	for i, spread := range set.Pod.Spec.TopologySpreadConstraints {
		if spread.WhenUnsatisfiable == corev1.DoNotSchedule {
			set.requiredLabels = append(set.requiredLabels, topologyKey{label: spread.TopologyKey, podField: fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)})
		}
	}
}

// selectorOf returns what a term matches in the pod's own namespace.
func (set *podSet) selectorOf(term corev1.PodAffinityTerm) labels.Selector {
	ownNamespace := len(term.Namespaces) == 0 && term.NamespaceSelector == nil || slices.Contains(term.Namespaces, set.Pod.Namespace)
	everyNamespace := term.NamespaceSelector != nil && term.NamespaceSelector.Size() == 0
	selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
	if err != nil || len(term.MismatchLabelKeys) > 0 || !ownNamespace && !everyNamespace {
		return labels.Nothing()
	}
	return selector
}

// excludes reports whether a pod of each cannot share a node.
func (set *podSet) excludes(other *podSet) bool {
	avoids := func(set, other *podSet) bool {
		return slices.ContainsFunc(set.antiAffinitySelectors, func(s labels.Selector) bool { return s.Matches(labels.Set(other.Pod.Labels)) })
	}
	_, clashes := hardware.PortClash(set.ports, other.ports)
	return clashes || set != other && (avoids(set, other) || avoids(other, set))
}

// weight is about how many steps it takes to try the pod on one node.
func (set *podSet) weight() int {
	spec := set.Pod.Spec
	steps := len(set.resources) + len(spec.NodeSelector) + len(set.requiredLabels) + len(set.antiAffinityKeys) + len(set.antiAffinitySelectors) + len(set.volumes) + len(set.ports)*len(set.ports)
	if !set.isSteered {
		steps += spec.Affinity.Size() / 20
	}
	return steps + len(set.tolerations)/10
}
