package place

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Affinity and anti-affinity also go by the pods that run now, and anti-affinity holds both ways.

// maxSelectors bounds the terms of one kind for which the running pods are read.
const maxSelectors = 4

// neighbourRule closes some domains to a pod set, or all but some.
type neighbourRule struct {
	key     topologyKey
	domains sets.Set[string]
	// isRequired says that only those domains are open.
	isRequired bool
	// isOfOthers says that the term is a running pod's, and not the workload's.
	isOfOthers bool
}

func (r neighbourRule) closes(node *corev1.Node) bool {
	domain, isLabelled := node.Labels[r.key.label]
	return (isLabelled && r.domains.Has(domain)) != r.isRequired
}

// neighbourRulesOf leaves out what cannot be read.
func (c *checker) neighbourRulesOf(set *podSet, podSets []*podSet) (rules []neighbourRule) {
	for key, term := range set.antiAffinityTerms {
		// The scheduler preempts only on the node that it wants.
		lowestThatStays := int32(math.MinInt32)
		if key.label == corev1.LabelHostname {
			lowestThatStays = set.lowestThatStays()
		}
		if len(rules) < maxSelectors && c.occupants != nil {
			rules = append(rules, neighbourRule{key: key, domains: sets.KeySet(c.countByDomain(set.selectorOf(term), key, lowestThatStays))})
		}
	}
	for key, term := range set.affinityTerms {
		selector := set.selectorOf(term)
		isOfOwnPods := slices.ContainsFunc(podSets, func(other *podSet) bool { return selector.Matches(labels.Set(other.Pod.Labels)) })
		if isOfOwnPods || len(term.Namespaces) > 0 || term.NamespaceSelector != nil || len(term.MismatchLabelKeys) > 0 || len(rules) >= 2*maxSelectors {
			continue
		}
		if running := c.countByDomain(selector, key, math.MinInt32); running != nil {
			rules = append(rules, neighbourRule{key: key, domains: sets.KeySet(running), isRequired: true})
		}
	}
	return append(rules, c.avoidedBy(set)...)
}

// avoidedBy returns the domains in which a running pod's anti-affinity matches the set.
func (c *checker) avoidedBy(set *podSet) (rules []neighbourRule) {
	if c.occupants == nil {
		return nil
	}
	namespaceLabels := sync.OnceValue(func() labels.Set {
		fields, _ := c.cluster.Get(c.ctx, workload.NamespaceKind, "", c.Namespace) // one that is not known has no label
		return (&unstructured.Unstructured{Object: fields}).GetLabels()
	})
	closed, firstNode := map[string]sets.Set[string]{}, map[[2]string]*corev1.Node{}
	for _, name := range c.occupants.NodesWithAvoidances() {
		for _, occupant := range c.occupants.On(name) {
			for _, term := range occupant.Avoidances() {
				if !term.Avoids(set.Pod, namespaceLabels) {
					continue
				}
				node := c.nodeNamed(name)
				domain, isLabelled := node.Labels[term.TopologyKey]
				if !isLabelled {
					continue
				}
				// The scheduler preempts only on the node that it wants, so that opens a domain only if no other node closes it.
				place := [2]string{term.TopologyKey, domain}
				firstNode[place] = cmp.Or(firstNode[place], node)
				if occupant.Priority() >= set.lowestThatStays() || firstNode[place] != node {
					closed[term.TopologyKey] = sets.New(domain).Union(closed[term.TopologyKey])
				}
			}
		}
	}
	for _, label := range slices.Sorted(maps.Keys(closed)) {
		rules = append(rules, neighbourRule{key: topologyKey{label: label, path: c.Placement.Path}, domains: closed[label], isOfOthers: true})
	}
	return rules
}

// lowestThatStays is the lowest priority of a running pod that these do not preempt.
func (set *podSet) lowestThatStays() int32 {
	if ptr.Deref(set.Pod.Spec.PreemptionPolicy, "") == corev1.PreemptNever || set.Flavor.Topology != nil {
		return math.MinInt32
	}
	return ptr.Deref(set.Pod.Spec.Priority, 0)
}

// countByDomain counts the namespace's running pods that a selector matches. It returns nil where those are not known.
func (c *checker) countByDomain(selector labels.Selector, key topologyKey, lowestPriority int32) map[string]int {
	counts := map[string]int{}
	if _, selectsAny := selector.Requirements(); !selectsAny {
		return counts
	}
	neighbours, err := c.cluster.Neighbours(c.ctx, c.Namespace, selector)
	if workload.IsUnreadable(err) {
		c.Add(workload.Unanswered("the pods that run beside it", c.Path, err)...)
	}
	if err != nil {
		return nil
	}
	for _, neighbour := range neighbours {
		node := c.nodeNamed(neighbour.Node)
		if domain, isLabelled := node.Labels[key.label]; isLabelled && neighbour.Priority() >= lowestPriority && !c.isOwn(neighbour) {
			counts[domain]++
		}
	}
	return counts
}

// nodeNamed returns a node with no labels for one that is not known.
func (c *checker) nodeNamed(name string) *corev1.Node {
	if c.byName == nil {
		c.byName = map[string]*corev1.Node{}
		for _, node := range c.fleet.Cluster {
			c.byName[node.Name] = node
		}
	}
	return cmp.Or(c.byName[name], &corev1.Node{})
}

// keptOffByNeighbours never says whose the other pods are.
func (c *checker) keptOffByNeighbours(set *podSet, rule *neighbourRule, nodes []*corev1.Node) finding.Finding {
	format := "%s a running pod that the anti-affinity of %s avoids within the same %s; wait for it to end, or loosen that"
	switch {
	case rule.isRequired:
		format = "%s no running pod that the affinity of %s needs within the same %s; start one first, or loosen that"
	case rule.isOfOthers:
		format = "%s a running pod whose anti-affinity keeps those of %s out of the same %s; wait for it to end, or target other nodes"
	}
	return finding.New(finding.FitBusy, set.locate(rule.key), format, c.nodesHave(nodes), set, finding.Quote(rule.key.label))
}
