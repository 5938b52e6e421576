package place

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Pulls returns the images of a workload, each with the nodes of a fleet that may have to run it.
func Pulls(w *workload.Workload, fleet *hardware.Fleet) (pulls []image.Pull) {
	for _, pods := range w.PodSets {
		nodes := nodesFor(pods, w.Placement, fleet)
		for _, use := range image.Find(pods.Template["spec"], field.NewPath("spec"), "") {
			pull, podField := image.Pull{Use: use}, use.Path.String()
			if !fieldpath.Within(podField, "spec.volumes") { // an image that is only mounted needs no build for the nodes
				pull.Nodes = nodes
			}
			pull.Path, pull.Source = pods.Locate(podField)
			pulls = append(pulls, pull)
		}
	}
	return pulls
}

func nodesFor(pod *workload.PodSet, placement workload.Placement, fleet *hardware.Fleet) image.Nodes {
	needsGPUs := pod.GPUs() > 0
	isSteered := placement.Steers(pod)
	candidates, affinity := fleet.Cluster, pod.Spec.Affinity
	if isSteered {
		candidates, affinity = slices.Concat(placement.Groups...), nil // its affinity is that of the first group
	}
	selector := nodeaffinity.NewRequiredNodeAffinity(pod.Spec.NodeSelector, affinity)
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(node *corev1.Node) bool {
		isSelected, _ := selector.Match(node) // a malformed selector is reported by itself
		return !isSelected || needsGPUs && !isSteered && fleet.GPUsOf(node) == 0
	})
	nodes := image.Nodes{CPUs: fleet.CPUs(candidates), UsesAll: isSteered && placement.Pinned && pod.IsMain, UsesAny: isSteered || needsGPUs}
	if cpu := pod.Spec.NodeSelector[corev1.LabelArchStable]; cpu != "" {
		nodes.CPUs = []string{cpu}
	}
	return nodes
}
