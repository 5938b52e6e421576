package place

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Not all of a pod is known. A denial must hold for the most favourable reading of what is not.

// reading says how a pod set is taken.
type reading int

const (
	// asKnown goes by what has been read, on nodes that are empty.
	asKnown reading = iota
	// atBest also takes all that is not known in the workload's favour.
	atBest
	// asNow goes by what has been read, beside the pods that run now.
	asNow
)

var toleratesAll = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}

// withoutFlavor returns an admitted pod without what its flavor has added to the template.
func withoutFlavor(admitted workload.AdmittedPodSet) *corev1.Pod {
	pod, flavor, template := *admitted.Pod, admitted.Flavor, admitted.Spec
	pod.Spec.NodeSelector = maps.Clone(pod.Spec.NodeSelector)
	maps.DeleteFunc(pod.Spec.NodeSelector, func(key, value string) bool {
		return flavor.NodeLabels[key] == value && template.NodeSelector[key] != value
	})
	pod.Spec.Tolerations = slices.DeleteFunc(slices.Clone(pod.Spec.Tolerations), func(toleration corev1.Toleration) bool {
		return hasToleration(flavor.Tolerations, toleration) && !hasToleration(template.Tolerations, toleration)
	})
	return &pod
}

func hasToleration(tolerations []corev1.Toleration, wanted corev1.Toleration) bool {
	return slices.ContainsFunc(tolerations, func(toleration corev1.Toleration) bool {
		return toleration.Key == wanted.Key && toleration.Value == wanted.Value && toleration.Effect == wanted.Effect
	})
}

// asQueued returns the pod sets with what one choice of their queue adds.
func (c *checker) asQueued(podSets []*podSet, choice []workload.QueuedPodSet, as reading) (queued []*podSet) {
	for _, original := range podSets {
		set := *original
		set.QueuedPodSet = choice[slices.Index(c.PodSets, set.PodSet)]
		set.tolerates = map[corev1.Taint]bool{}
		// A later release of Kueue may keep the pods' own tolerations.
		set.hasLostTolerations = set.QueueReplacesTolerations && as != atBest && len(set.Flavor.Tolerations) > 0 && len(set.Spec.Tolerations) > 0
		set.tolerations = c.tolerationsOf(&set, original.Flavor, as)
		if topology := set.Flavor.Topology; topology != nil {
			c.addTopology(&set, topology)
			if as != atBest {
				set.throughDRA = nil // Kueue 0.17 looks for every resource in the nodes' allocatable
			}
		}
		if as == atBest {
			set.resources = slices.DeleteFunc(slices.Clone(set.resources), func(name corev1.ResourceName) bool { return slices.Contains(set.doubtful, name) })
		}
		// A spread counts only the nodes that a pod selects, and Kueue gives each pod of a topology a selector of its own.
		if set.Flavor.Topology != nil || as == atBest && c.turn.HasUnknownChoices {
			set.spreads = nil
		}
		set.spreads = slices.Clone(set.spreads)
		for i := range set.spreads {
			set.spreads[i].as = as
		}
		queued = append(queued, &set)
	}
	return queued
}

// tolerationsOf takes the flavor with which the pod was admitted. A webhook may add a toleration for any selector that it sees.
func (c *checker) tolerationsOf(set *podSet, admittedWith workload.Flavor, as reading) []corev1.Toleration {
	wasSeenSo := set.KnowsTolerations() && maps.Equal(set.Flavor.NodeLabels, admittedWith.NodeLabels)
	own := set.tolerations
	switch {
	case set.Source == workload.Partial && c.Gap.Cause != finding.NoGap, as == atBest && c.turn.HasUnknownChoices:
		return toleratesAll
	case set.Flavor.AssignsNodes() && !c.Queue.TakesPods():
		own = set.Spec.Tolerations
	case set.Source == workload.Partial, as == atBest && !wasSeenSo:
		return toleratesAll
	}
	if c.IsStored && set.Source == workload.Derived {
		own = slices.Concat(own, hardware.ExtendedResourceTolerations(set.requests)) // which many clusters add
	}
	if set.hasLostTolerations {
		own = slices.DeleteFunc(slices.Clone(own), func(toleration corev1.Toleration) bool { return hasToleration(set.Spec.Tolerations, toleration) })
	}
	return slices.Concat(own, set.Flavor.Tolerations)
}

// addTopology adds what Kueue's topology-aware scheduling asks of the nodes.
func (c *checker) addTopology(set *podSet, topology *workload.Topology) {
	set.requiredLabels, set.colocations = slices.Clip(set.requiredLabels), slices.Clip(set.colocations)
	for _, together := range topology.Colocations {
		set.addColocation(together)
	}
	for _, level := range topology.Levels {
		set.requiredLabels = append(set.requiredLabels, topologyKey{label: level, path: c.Queue.Path, origin: "Kueue's Topology " + finding.Quote(topology.Name)})
	}
}
