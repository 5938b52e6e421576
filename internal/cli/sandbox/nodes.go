package sandbox

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// LabelPool is the label by which the examples target a pool.
const LabelPool = "example.com/pool"

// Pool is a set of equal GPU nodes.
type Pool struct {
	Name, Platform, Architecture string
	Nodes, GPUs                  int
}

// Pools are the sandbox's nodes.
var Pools = []Pool{
	{Name: "aws", Platform: "aws", Architecture: "h100", Nodes: 4, GPUs: 8},
	{Name: "gcp", Platform: "gcp", Architecture: "gb200", Nodes: 4, GPUs: 4},
}

// Build returns the pool's nodes, named NAME-0 and up.
func (p Pool) Build() ([]*corev1.Node, error) {
	nodes := make([]*corev1.Node, p.Nodes)
	for i := range nodes {
		node, err := fleet.Profile(p.Platform, p.Architecture)
		if err != nil {
			return nil, err
		}
		node.Name = fmt.Sprintf("%s-%d", p.Name, i)
		node.Labels[corev1.LabelHostname] = node.Name
		node.Labels[LabelPool] = p.Name
		node.Labels[corev1.LabelArchStable] = cmp.Or(hardware.CPU(node), "amd64")
		node.Status.Capacity = corev1.ResourceList{
			corev1.ResourceCPU:              resource.MustParse("192"),
			corev1.ResourceMemory:           resource.MustParse("2Ti"),
			corev1.ResourceEphemeralStorage: resource.MustParse("4Ti"),
			corev1.ResourcePods:             resource.MustParse("110"),
			hardware.ResourceGPU:            *resource.NewQuantity(int64(p.GPUs), resource.DecimalSI),
		}
		if p.Platform == "aws" && p.Architecture == "h100" {
			node.Status.Capacity["vpc.amazonaws.com/efa"] = resource.MustParse("32")
		}
		node.Status.Allocatable = node.Status.Capacity
		nodes[i] = node
	}
	return nodes, nil
}

// AddPool creates a pool's nodes.
func (c *Cluster) AddPool(ctx context.Context, p Pool) error {
	nodes, err := p.Build()
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if err := c.Client.Create(ctx, node); err != nil {
			return err
		}
	}
	return nil
}
