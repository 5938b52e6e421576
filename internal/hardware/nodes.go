package hardware

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// NodeNames returns the names of some nodes.
func NodeNames(nodes []*corev1.Node) []string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.Name
	}
	return names
}

// AllocatableGPUs returns the whole GPUs that a node's kubelet reports.
func AllocatableGPUs(node *corev1.Node) int64 {
	return node.Status.Allocatable.Name(ResourceGPU, "").Value()
}

// DescribeGPUs returns a text such as "8 (3 nodes) or 4 (1 node)", or "8 each" where all have the same.
func DescribeGPUs(nodes []*corev1.Node, count func(*corev1.Node) int64) string {
	byCount := map[int64]int{}
	for _, node := range nodes {
		byCount[count(node)]++
	}
	if len(byCount) == 1 && len(nodes) > 1 {
		return fmt.Sprint(count(nodes[0]), " each")
	}
	if len(nodes) == 1 {
		return fmt.Sprint(count(nodes[0]))
	}
	var parts []string
	for _, gpus := range slices.Backward(slices.Sorted(maps.Keys(byCount))) {
		parts = append(parts, fmt.Sprintf("%d (%s)", gpus, finding.Plural(byCount[gpus], "node")))
	}
	return strings.Join(parts, " or ")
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
