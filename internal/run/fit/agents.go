package fit

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/run"
)

// A device plugin, a DRA driver and feature discovery are DaemonSets. Where one may still be
// installed, a node that lacks what it would publish is not known to lack it for good.

// discoveredLabels start the keys of the labels that such agents write.
var discoveredLabels = []string{"nvidia.com/", "feature.node.kubernetes.io/", "network.nvidia.com/", "amd.com/"}

// AwaitingAgents returns the fleet as one whose nodes may still get their agents. The fleet may be nil.
func (f *Fleet) AwaitingAgents() *Fleet {
	if f == nil {
		return nil
	}
	awaiting := *f
	awaiting.AwaitsAgents = true
	return &awaiting
}

// mayGainLabel reports one that an agent writes, and that the node does not have with another value.
func (f *Fleet) mayGainLabel(node *corev1.Node, key string) bool {
	_, isSet := node.Labels[key]
	return f.AwaitsAgents && !isSet && slices.ContainsFunc(discoveredLabels, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// mayGainLabels reports a node that lacks such a label, of those that a pod goes by.
func (f *Fleet) mayGainLabels(node *corev1.Node, a *applicant) bool {
	keys := slices.Collect(maps.Keys(a.Admitted.Spec.NodeSelector))
	requiredAffinity(a.Admitted.Spec.Affinity, func(requirements []corev1.NodeSelectorRequirement) []corev1.NodeSelectorRequirement {
		for _, requirement := range requirements {
			keys = append(keys, requirement.Key)
		}
		return requirements
	})
	for _, key := range a.labelKeys {
		keys = append(keys, key.label)
	}
	return slices.ContainsFunc(keys, func(key string) bool { return f.mayGainLabel(node, key) })
}

// agentsMayMend reports a node that the pods are kept off by the lack of something which an agent publishes.
func (f *Fleet) agentsMayMend(a *applicant, offers []offer) bool {
	return f.AwaitsAgents && slices.ContainsFunc(offers, func(o offer) bool {
		switch o.limit.cause {
		case notSelected, missingLabel:
			return f.mayGainLabels(o.node, a)
		case tooLittle:
			_, isListed := o.node.Status.Allocatable[o.limit.resource]
			return !isListed && run.IsExtended(o.limit.resource)
		case tooFewDevices:
			return f.throughDRA[o.node.Name] == 0
		}
		return false
	})
}
