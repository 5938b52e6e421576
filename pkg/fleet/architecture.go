package fleet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The labels that NVIDIA's GPU feature discovery puts on a node.
const (
	LabelGPUPresent = "nvidia.com/gpu.present"
	LabelGPUProduct = "nvidia.com/gpu.product"
)

// UnknownArchitecture stands for nodes that name no GPU product.
const UnknownArchitecture = "unknown"

// Architecture returns the short name of a GPU product, such as "h100" for
// "NVIDIA-H100-80GB-HBM3", or "" for no product.
func Architecture(product string) string {
	product = strings.TrimPrefix(product, "NVIDIA-")
	product = strings.TrimPrefix(product, "NVIDIA ")
	if strings.HasPrefix(strings.ReplaceAll(strings.ToUpper(product), " ", "-"), "RTX-PRO-6000") {
		return "rtxpro6000"
	}
	if end := strings.IndexAny(product, "- "); end > 0 {
		product = product[:end]
	}
	return strings.ToLower(product)
}

// vote returns the architecture of most nodes, and those nodes. Nodes without
// a product abstain, and a tie goes to the architecture that comes first.
func vote(nodes []*corev1.Node) (winner string, majority []*corev1.Node) {
	var order []string
	groups := map[string][]*corev1.Node{}
	for _, node := range nodes {
		arch := Architecture(node.Labels[LabelGPUProduct])
		if arch == "" {
			continue
		}
		if groups[arch] == nil {
			order = append(order, arch)
		}
		groups[arch] = append(groups[arch], node)
	}
	for _, arch := range order {
		if len(groups[arch]) > len(majority) {
			winner, majority = arch, groups[arch]
		}
	}
	if winner == "" {
		return UnknownArchitecture, nodes
	}
	return winner, majority
}
