package fit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Pulls returns the images of a run, each with the nodes that may have to run it.
func Pulls(r *run.Run, nodes *Fleet, placement Placement) (pulls []image.Pull) {
	for _, pod := range r.Pods {
		pulls = append(pulls, r.Pulls(pod, nodes.nodesFor(pod, placement))...)
	}
	return pulls
}

func (f *Fleet) nodesFor(pod *run.Pod, placement Placement) image.Nodes {
	needsGPUs := pod.GPUs() > 0
	isSteered := slices.Contains(placement.Jobs, pod.Job)
	candidates, affinity := f.Cluster, pod.Spec.Affinity
	if isSteered {
		candidates, affinity = slices.Concat(placement.Groups...), nil // its affinity is that of the first group
	}
	selector := nodeaffinity.NewRequiredNodeAffinity(pod.Spec.NodeSelector, affinity)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(node *corev1.Node) bool {
		isSelected, _ := selector.Match(node) // a malformed selector is reported by itself
		gpus, _ := GPUs(node, f.throughDRA)
		return !isSelected || needsGPUs && !isSteered && gpus == 0
	})
	nodes := image.Nodes{CPUs: f.CPUs(candidates), UsesAll: isSteered && placement.Pinned && pod.Trains, UsesAny: isSteered || needsGPUs}
	if cpu := pod.Spec.NodeSelector[corev1.LabelArchStable]; cpu != "" {
		nodes.CPUs = []string{cpu}
	}
	return nodes
}

// withGrace are the GPUs that come on a board with an Arm CPU.
var withGrace = []string{"gb10", "gb200", "gb300", "gh200"}

// CPU returns the architecture of a node, or "" if that is not known.
func CPU(node *corev1.Node) string {
	cpu := node.Labels[corev1.LabelArchStable]
	if cpu == "" && slices.Contains(withGrace, fleet.Architecture(node.Labels[fleet.LabelGPUProduct])) {
		return "arm64"
	}
	return cpu
}

// CPUs returns the architectures of some of the fleet's nodes, and nil if that of one is not known.
func (f *Fleet) CPUs(nodes []*corev1.Node) []string {
	cpus := sets.New[string]()
	for _, node := range nodes {
		cpus.Insert(CPU(node))
	}
	if cpus.Has("") || f.AnyHardware {
		return nil
	}
	return sets.List(cpus)
}
