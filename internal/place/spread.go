package place

import (
	"fmt"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// A topology spread lets no domain get more than maxSkew pods ahead of the emptiest.
// So a domain that can take no pod holds back all the others.

// spread is one constraint that the scheduler may not break.
type spread struct {
	corev1.TopologySpreadConstraint
	key topologyKey
	// running counts, by domain, the pods that it selects and that run now. It is nil where those are not known.
	running map[string]int
	// everyDomain are those that count whether the pods select their nodes or not.
	everyDomain []string
	// otherPods is how many of the workload's other pods it selects. Those may be in any domain.
	otherPods int
	as        reading
}

func (c *checker) readSpreads(set *podSet) {
	for i, constraint := range set.Pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		s := spread{TopologySpreadConstraint: constraint, key: topologyKey{label: constraint.TopologyKey, podField: fmt.Sprintf("spec.topologySpreadConstraints[%d]", i)}}
		set.requiredLabels = append(set.requiredLabels, s.key)
		selector, err := metav1.LabelSelectorAsSelector(constraint.LabelSelector)
		if err != nil || selector.Empty() || !set.isAllMatchedBy(withOwnValues(selector, constraint.MatchLabelKeys, set.Pod)) || len(set.spreads) == maxSelectors {
			continue
		}
		s.running = c.countByDomain(withOwnValues(selector, constraint.MatchLabelKeys, set.Pod), s.key, math.MinInt32)
		for _, other := range c.admitted {
			if other.PodSet != set.PodSet && !other.RunsToCompletionFirst && selector.Matches(labels.Set(other.Pod.Labels)) {
				s.otherPods += other.Count()
			}
		}
		if ptr.Deref(constraint.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore {
			s.everyDomain = c.domainsOf(s.key)
		}
		set.spreads = append(set.spreads, s)
	}
}

// withOwnValues narrows a selector to the pods that share some labels with this one.
func withOwnValues(selector labels.Selector, keys []string, pod *corev1.Pod) labels.Selector {
	own := maps.Clone(pod.Labels)
	maps.DeleteFunc(own, func(key, _ string) bool { return !slices.Contains(keys, key) })
	requirements, _ := labels.SelectorFromSet(own).Requirements()
	return selector.Add(requirements...)
}

func (c *checker) domainsOf(key topologyKey) []string {
	domains := sets.New[string]()
	for _, node := range c.fleet.Cluster {
		if domain, isLabelled := node.Labels[key.label]; isLabelled {
			domains.Insert(domain)
		}
	}
	return domains.UnsortedList()
}

// domains returns the room of each that the scheduler counts.
func (s spread) domains(set *podSet, capacities []nodeCapacity) map[string]int {
	domains := map[string]int{}
	for _, domain := range s.everyDomain {
		domains[domain] = 0
	}
	honorsTaints := ptr.Deref(s.NodeTaintsPolicy, "") == corev1.NodeInclusionPolicyHonor
	for _, capacity := range capacities {
		_, isTainted := set.untolerated(capacity.node, s.as == asNow)
		if domain, isLabelled := capacity.node.Labels[s.key.label]; isLabelled && capacity.limit.cause > missingLabel && (!isTainted || !honorsTaints) {
			domains[domain] += capacity.room
		}
	}
	return domains
}

// room returns how many pods the constraint lets some nodes hold. The pods that run now may help, but they are not there for ever.
func (s spread) room(set *podSet, capacities []nodeCapacity) int {
	domains := s.domains(set, capacities)
	switch {
	case s.as == asNow:
		return s.roomBeside(domains, s.running)
	case s.as == atBest && s.running == nil && s.hasEnough(domains):
		return unlimited
	}
	return max(s.roomBeside(domains, nil), s.roomBeside(domains, s.running))
}

func (s spread) hasEnough(domains map[string]int) bool {
	return len(domains) >= int(ptr.Deref(s.MinDomains, 1))
}

func (s spread) roomBeside(domains, running map[string]int) (room int) {
	// emptiest is the most pods that the emptiest domain could have. With too few domains the scheduler takes it for 0.
	emptiest := 0
	if s.hasEnough(domains) {
		emptiest = unlimited
		for domain, inDomain := range domains {
			emptiest = min(emptiest, running[domain]+inDomain+s.otherPods)
		}
	}
	for domain, inDomain := range domains {
		room += min(inDomain, max(0, emptiest+int(s.MaxSkew)-running[domain]))
	}
	return room
}

// describe ends a clause that the topology key follows.
func (s spread) describe(set *podSet, capacities []nodeCapacity) string {
	if domains := s.domains(set, capacities); !s.hasEnough(domains) {
		return fmt.Sprintf("its topology spread wants minDomains: %d and finds %s of", ptr.Deref(s.MinDomains, 1), finding.Plural(len(domains), "value"))
	}
	return fmt.Sprintf("its topology spread allows a skew of only %d between the values of", s.MaxSkew)
}
