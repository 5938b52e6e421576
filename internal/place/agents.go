package place

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
)

// A device plugin, a DRA driver and feature discovery are DaemonSets. Where one may still be
// installed, a node that lacks what it would publish is not known to lack it for good.

// discoveredLabels start the keys of the labels that such agents write.
var discoveredLabels = []string{"nvidia.com/", "feature.node.kubernetes.io/", "network.nvidia.com/", "amd.com/"}

// mayGainLabel reports one that an agent writes, and that the node does not have with another value.
func (c *checker) mayGainLabel(node *corev1.Node, key string) bool {
	_, isSet := node.Labels[key]
	return c.fleet.AwaitsAgents && !isSet && slices.ContainsFunc(discoveredLabels, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// mayGainLabels reports a node that lacks such a label, of those that a pod goes by.
func (c *checker) mayGainLabels(node *corev1.Node, set *podSet) bool {
	keys := slices.Collect(maps.Keys(set.Pod.Spec.NodeSelector))
	hardware.RequiredAffinity(set.Pod.Spec.Affinity, func(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
		for _, requirement := range requirements {
			keys = append(keys, requirement.Key)
		}
		return requirements
	})
	for _, key := range set.requiredLabels {
		keys = append(keys, key.label)
	}
	return slices.ContainsFunc(keys, func(key string) bool { return c.mayGainLabel(node, key) })
}

// agentsMayMend reports a node that the pods are kept off by the lack of something which an agent publishes.
func (c *checker) agentsMayMend(set *podSet, capacities []nodeCapacity) bool {
	return c.fleet.AwaitsAgents && slices.ContainsFunc(capacities, func(capacity nodeCapacity) bool {
		switch capacity.limit.cause {
		case notSelected, missingLabel:
			return c.mayGainLabels(capacity.node, set)
		case tooLittle:
			_, isListed := capacity.node.Status.Allocatable[capacity.limit.resource]
			return !isListed && hardware.IsExtended(capacity.limit.resource)
		case tooFewDevices:
			return c.fleet.DRAGPUs(capacity.node) == 0
		}
		return false
	})
}
