package pools

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// declaredPools knows the nodes of each by its labels. A new node may also have the further labels that those have.
func declaredPools(declared *hardware.Declared, nodes []*corev1.Node) (pools []*Pool) {
	for _, written := range declared.Pools {
		selector := labels.SelectorFromValidatedSet(written.Labels)
		own := nodesWhere(nodes, func(node *corev1.Node) bool {
			return len(written.Labels) > 0 && selector.Matches(labels.Set(node.Labels))
		})
		allocatable := hardware.AmountsOf(written.Allocatable)
		machine := Machine{
			Type: written.Labels[corev1.LabelInstanceTypeStable], Labels: Requirements{}.WithLabels(written.Labels), MayHave: isStandard,
			Taints: written.Taints, Allocatable: allocatable, ListsDevices: true,
		}
		machines := []Machine{machine}
		for _, likeOwn := range likeNodes(own) {
			machine.Labels, machine.MayHave = likeOwn.Labels, likeOwn.MayHave
			machines = append(machines, machine)
		}
		pools = append(pools, &Pool{
			Kind: "pool", Name: written.Name, Machines: machines,
			Limits: hardware.Amounts{Nodes: written.MaxNodes * 1000}, Held: hardware.Amounts{Nodes: int64(len(own)) * 1000},
		})
	}
	return pools
}

// draftLabels are those by which a draft tells its pools apart.
var draftLabels = slices.Concat([]string{corev1.LabelInstanceTypeStable, fleet.LabelGPUProduct, labelGKEAccelerator}, groupLabels)

// Draft returns a pool for each kind of node that is there today, and is not Karpenter's.
func Draft(nodes []*corev1.Node) *hardware.Declared {
	draft := &hardware.Declared{Pools: []hardware.DeclaredPool{}}
	for _, node := range nodesWhere(nodes, func(node *corev1.Node) bool { return node.Labels[labelNodePool] == "" }) {
		own := maps.Clone(node.Labels)
		maps.DeleteFunc(own, func(key, _ string) bool { return !slices.Contains(draftLabels, key) })
		if i := slices.IndexFunc(draft.Pools, func(pool hardware.DeclaredPool) bool { return maps.Equal(pool.Labels, own) }); i >= 0 {
			draft.Pools[i].MaxNodes++
			continue
		}
		name := cmp.Or(groupOf(node), own[corev1.LabelInstanceTypeStable], fleet.Architecture(own[fleet.LabelGPUProduct]), "other")
		if slices.ContainsFunc(draft.Pools, func(pool hardware.DeclaredPool) bool { return pool.Name == name }) {
			name = fmt.Sprint(name, "-", len(draft.Pools)+1)
		}
		allocatable := maps.Clone(node.Status.Allocatable)
		maps.DeleteFunc(allocatable, func(_ corev1.ResourceName, amount apiresource.Quantity) bool { return amount.IsZero() })
		draft.Pools = append(draft.Pools, hardware.DeclaredPool{Name: name, MaxNodes: 1, Labels: own, Taints: lastingTaints(node), Allocatable: allocatable})
	}
	return draft
}

// WithProvisioning returns the growth for pods whose nodes one of Kueue's admission checks asks for. The labels of their flavor describe those.
func (g Growth) WithProvisioning(flavor string, nodeLabels map[string]string, nodes []*corev1.Node, requests hardware.Amounts) Growth {
	selector := labels.SelectorFromValidatedSet(nodeLabels)
	machines := likeNodes(nodesWhere(nodes, func(node *corev1.Node) bool { return len(nodeLabels) > 0 && selector.Matches(labels.Set(node.Labels)) }))
	if listed, isListed := fromTable(nodeLabels[corev1.LabelInstanceTypeStable]); isListed {
		machines = []Machine{listed}
	}
	if len(machines) == 0 && requests[hardware.ResourceGPU] <= maxGPUs*1000 {
		machines = []Machine{{Allocatable: requests}} // having no such nodes is the normal state
	}
	for i := range machines {
		machines[i].Labels, machines[i].Taints = Requirements{}.WithLabels(nodeLabels), nil
		machines[i].MayHave = func(key string) bool { return key != corev1.LabelHostname }
	}
	g.Pools = append(slices.Clip(g.Pools), &Pool{Kind: "ResourceFlavor", Name: flavor, Machines: machines})
	g.Unseen = append(slices.Clip(g.Unseen), "the queue's provisioning check")
	g.daemons = func() []corev1.PodSpec { return nil }
	return g
}
