package place

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
)

// podSet is what the pods of one set ask of a node, read once for all nodes.
type podSet struct {
	workload.AdmittedPodSet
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
	// colocations keep groups of its pods within one value of a topology key.
	colocations []colocation
	// antiAffinitySelectors select the pods with which one of this set may not share a node.
	antiAffinitySelectors []labels.Selector
	spreads               []spread
	// neighbourRules are about the pods that run now.
	neighbourRules []neighbourRule

	requests hardware.Amounts
	// resources are those of requests that nodes provide, with GPUs first. doubtful are those that a node may not need.
	resources, doubtful []corev1.ResourceName
	ports               []hardware.Port
	volumes             []volume
	claims              *claims
	// throughDRA has a claim for each extended resource that a DeviceClass provides on the nodes that do not list it.
	throughDRA map[corev1.ResourceName]*claims
}

// topologyKey is a label of nodes, and what asks for it.
type topologyKey struct {
	label string
	// podField is that of the pod which names it. Without one, path is its place and origin names what asks for it.
	podField string
	path     *field.Path
	origin   string
}

func (set *podSet) locate(key topologyKey) *field.Path {
	if key.podField == "" {
		return key.path
	}
	return set.Locate.Path(key.podField)
}

// newPodSet returns the pods without what their queue has added, since that may choose otherwise.
func (c *checker) newPodSet(admitted workload.AdmittedPodSet) *podSet {
	admitted.Pod = withoutFlavor(admitted)
	spec := admitted.Pod.Spec
	set := &podSet{
		AdmittedPodSet: admitted,
		isSteered:      c.Placement.Steers(admitted.PodSet) && len(c.Placement.Terms) > 0,
		tolerations:    spec.Tolerations, tolerates: map[corev1.Taint]bool{},
		requests: hardware.RequestsOf(admitted.Pod), ports: hardware.HostPorts(admitted.Pod),
	}
	set.mayLeaveGroup = !set.isSteered || !c.Placement.Pinned
	set.selector = nodeaffinity.GetRequiredNodeAffinity(admitted.Pod)
	set.selectorInGroup = set.selector
	if set.isSteered {
		set.selectorInGroup = nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, hardware.RequiredAffinity(spec.Affinity, c.withoutMetTerms))
	}
	c.readResources(set)
	set.readAffinity()
	c.readSpreads(set)
	set.volumes = c.volumesOf(admitted)
	set.claims = c.claimsOf(admitted)
	return set
}

func (set *podSet) allClaims() []*claims {
	all := slices.Collect(maps.Values(set.throughDRA))
	if set.claims != nil {
		all = append(all, set.claims)
	}
	return all
}

// withoutMetTerms drops the placement's requirements. Admission may have added others, but after them.
func (c *checker) withoutMetTerms(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
	if met := c.Placement.Terms; len(requirements) >= len(met) && equality.Semantic.DeepEqual(requirements[:len(met)], met) {
		return requirements[len(met):]
	}
	return requirements
}

// readAffinity reads what the pods require of each other.
func (set *podSet) readAffinity() {
	if set.Colocation.Label != "" {
		set.addColocation(set.Colocation)
	}
	for key, term := range set.antiAffinityTerms {
		selector := set.selectorOf(term)
		if term.TopologyKey == corev1.LabelHostname {
			set.antiAffinitySelectors = append(set.antiAffinitySelectors, selector)
		}
		if set.isAllMatchedBy(selector) {
			set.antiAffinityKeys = append(set.antiAffinityKeys, key)
		}
	}
	for key, term := range set.affinityTerms {
		if term.TopologyKey == set.Colocation.Label {
			continue // which is how its controller does that
		}
		set.requiredLabels = append(set.requiredLabels, key)
		if set.isAllMatchedBy(set.selectorOf(term)) {
			set.colocations = append(set.colocations, colocation{key: key, groupSize: set.Count()})
		}
	}
}

// isAllMatchedBy is false where a selector may tell the set's groups apart, by labels that only the first one's are known of.
func (set *podSet) isAllMatchedBy(selector labels.Selector) bool {
	written := labels.Set((&unstructured.Unstructured{Object: set.Template}).GetLabels())
	return selector.Matches(labels.Set(set.Pod.Labels)) && (set.Replicas == 1 || selector.Matches(written))
}

const requiredTerms = "requiredDuringSchedulingIgnoredDuringExecution"

func (set *podSet) affinityTerms(yield func(topologyKey, corev1.PodAffinityTerm) bool) {
	affinity := ptr.Deref(ptr.Deref(set.Pod.Spec.Affinity, corev1.Affinity{}).PodAffinity, corev1.PodAffinity{})
	yieldTerms("podAffinity", affinity.RequiredDuringSchedulingIgnoredDuringExecution, yield)
}

func (set *podSet) antiAffinityTerms(yield func(topologyKey, corev1.PodAffinityTerm) bool) {
	antiAffinity := ptr.Deref(ptr.Deref(set.Pod.Spec.Affinity, corev1.Affinity{}).PodAntiAffinity, corev1.PodAntiAffinity{})
	yieldTerms("podAntiAffinity", antiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, yield)
}

func yieldTerms(section string, terms []corev1.PodAffinityTerm, yield func(topologyKey, corev1.PodAffinityTerm) bool) {
	for i, term := range terms {
		if !yield(topologyKey{label: term.TopologyKey, podField: fmt.Sprintf("spec.affinity.%s.%s[%d]", section, requiredTerms, i)}, term) {
			return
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
	steps := len(set.resources) + len(spec.NodeSelector) + len(set.requiredLabels) + len(set.antiAffinityKeys) + len(set.spreads) + len(set.antiAffinitySelectors) + len(set.volumes) + len(set.ports)*len(set.ports)
	if !set.isSteered {
		steps += spec.Affinity.Size() / 20
	}
	return steps + len(set.tolerations)/10
}

// purpose ends a clause about the label.
func (key topologyKey) purpose() string {
	if key.origin == "" {
		return "as a topology key"
	}
	return "for " + key.origin
}
