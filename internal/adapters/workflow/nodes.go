package workflow

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// chosenNodes is what the controller makes of the target's nodes.
type chosenNodes struct {
	// GPUs is the most that any container of the Workflow asks for, and GPUsPath where it does.
	GPUs     int64
	GPUsPath *field.Path
	// LeftOut have some GPUs, but fewer than that. Remaining are the others.
	LeftOut, Remaining []*corev1.Node
	// Groups has the nodes of each job. An Unpinned Workflow has one job, for all of them.
	Groups [][]*corev1.Node
}

func chooseNodes(spec map[string]any, orchestration nvcre.Orchestration, size int, candidates []*corev1.Node) chosenNodes {
	var n chosenNodes
	n.findGPUs(spec["jobTemplate"], field.NewPath("spec", "jobTemplate"))
	n.findGPUs(spec["dependencies"], field.NewPath("spec", "dependencies"))
	n.Remaining, n.LeftOut = WithGPUs(candidates, n.GPUs)
	n.Groups = partition(n.Remaining, orchestration, size)
	return n
}

// WithGPUs splits off the nodes that are short of GPUs. One that reports none remains.
func WithGPUs(candidates []*corev1.Node, need int64) (remaining, leftOut []*corev1.Node) {
	isShort := func(node *corev1.Node) bool {
		gpus := node.Status.Allocatable[hardware.ResourceGPU]
		return 0 < gpus.Value() && gpus.Value() < need
	}
	for _, node := range candidates {
		if isShort(node) {
			leftOut = append(leftOut, node)
		}
	}
	if len(leftOut) == 0 {
		return candidates, nil
	}
	return slices.DeleteFunc(slices.Clone(candidates), isShort), leftOut
}

// findGPUs looks under every key "limits" or "requests", as the controller does, also where Trainer will not.
func (n *chosenNodes) findGPUs(value any, path *field.Path) {
	isAmount := func(f fieldpath.Field) bool {
		return f.Key == string(hardware.ResourceGPU) && !f.IsOfItem && (f.Parent == "limits" || f.Parent == "requests")
	}
	for _, match := range fieldpath.Search(value, path, "", isAmount) {
		n.countGPUs(match.Value, match.Path)
	}
}

func (n *chosenNodes) countGPUs(amount any, path *field.Path) {
	var resources corev1.ResourceRequirements
	if amount == nil || untyped.Convert(map[string]any{"limits": map[string]any{"gpus": amount}}, &resources) != nil {
		return
	}
	if gpus := resources.Limits["gpus"]; gpus.Value() > n.GPUs {
		n.GPUs, n.GPUsPath = gpus.Value(), path
	}
}

// partition keeps the nodes of a domain together. A last group that is too small is filled up with nodes of the one before.
func partition(nodes []*corev1.Node, orchestration nvcre.Orchestration, size int) (groups [][]*corev1.Node) {
	topology := ptr.Deref(orchestration.Topology, nvcre.Topology{})
	switch {
	case len(nodes) == 0:
		return nil
	case orchestration.Placement == nvcre.Unpinned:
		return [][]*corev1.Node{nodes}
	case topology.TopologyKey != "":
		domains := map[string][]*corev1.Node{}
		for _, node := range nodes {
			domain := node.Labels[topology.TopologyKey]
			domains[domain] = append(domains[domain], node)
		}
		for _, domain := range slices.Sorted(maps.Keys(domains)) {
			groups = append(groups, domains[domain])
		}
		if topology.StrictDomain {
			return groups
		}
		nodes = slices.Concat(groups...)
	}
	if size < 1 || size >= len(nodes) {
		return [][]*corev1.Node{nodes}
	}
	groups = slices.Collect(slices.Chunk(nodes, size))
	groups[len(groups)-1] = nodes[len(nodes)-size:]
	return groups
}
