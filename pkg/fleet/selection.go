package fleet

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Inventory is the hardware of a cluster. Nothing in this package changes it.
type Inventory struct {
	Nodes  []*corev1.Node
	Slices []*resourcev1.ResourceSlice
	// SlicesUnknown says that the slices could not be read, which is not the
	// same as there being none.
	SlicesUnknown bool
}

// Facts is what overrides are matched against.
type Facts struct {
	Platform     string `json:"platform"`
	Architecture string `json:"gpuArchitecture"`
	// Fabric is efa, ib, roce or tcpxo, or "" where the platform implies none.
	Fabric string `json:"fabric,omitempty"`
	// TopologyMode is "topology" for a Workflow with a topology key, else "simple".
	TopologyMode string `json:"topologyMode"`
	DomainCount  int    `json:"domainCount,omitempty"`
}

// Selection is the nodes that a Workflow targets. Treat it as read-only.
type Selection struct {
	// Nodes passed every filter of the target. Those whose product came from a
	// ResourceSlice are copies that carry the product label.
	Nodes []*corev1.Node
	// Majority is the Nodes of the winning architecture. The run uses only these.
	Majority []*corev1.Node
	// Products are the distinct product labels of Majority, sorted.
	Products []string
	// Synthesized names the nodes whose product came from a ResourceSlice.
	Synthesized []string
	// Dropped names the nodes that each filter left out.
	Dropped map[Filter][]string
	// Facts describes Nodes. Without nodes it says onprem and unknown.
	Facts Facts
	// FabricDoubt says why Facts.Fabric is a default that the nodes do not confirm.
	FabricDoubt string

	target    Target
	inventory Inventory
	platforms map[string][]string
}

// Select finds the nodes that the Workflow controller would discover, in name
// order. The topology key may be empty.
func (inv Inventory) Select(target Target, topologyKey string) *Selection {
	dropped := map[Filter][]string{}
	filters := target.filters()
	var nodes []*corev1.Node
	for _, node := range sortedByName(inv.Nodes) {
		if i := slices.IndexFunc(filters, func(f filter) bool { return !f.keeps(node) }); i >= 0 {
			dropped[filters[i].name] = append(dropped[filters[i].name], node.Name)
		} else {
			nodes = append(nodes, node)
		}
	}
	s := &Selection{Dropped: dropped, target: target, inventory: inv}
	s.Nodes, s.Synthesized = inv.withProducts(nodes)
	s.detect(topologyKey)
	return s
}

// SelectAll takes every node as a target, in the order given.
func (inv Inventory) SelectAll(topologyKey string) *Selection {
	s := &Selection{Nodes: inv.Nodes, Dropped: map[Filter][]string{}, inventory: inv}
	s.detect(topologyKey)
	return s
}

// Forced returns the facts with the platform replaced, and the fabric that
// follows from it. All else is still detected.
func (s *Selection) Forced(platform string) Facts {
	facts := s.Facts
	if platform != facts.Platform {
		facts.Platform = platform
		facts.Fabric, _ = s.fabric(platform)
	}
	return facts
}

func (s *Selection) detect(topologyKey string) {
	s.Facts = Facts{Platform: "onprem", TopologyMode: "simple"}
	if len(s.Nodes) > 0 {
		s.Facts.Platform = Platform(s.Nodes[0])
	}
	s.Facts.Architecture, s.Majority = vote(s.Nodes)
	s.Facts.Fabric, s.FabricDoubt = s.fabric(s.Facts.Platform)

	products := sets.New[string]()
	for _, node := range s.Majority {
		products.Insert(node.Labels[LabelGPUProduct])
	}
	s.Products = sets.List(products.Delete(""))

	s.platforms = map[string][]string{}
	inMajority := sets.New(s.Majority...)
	domains := sets.New[string]()
	for _, node := range s.Nodes {
		platform := Platform(node)
		s.platforms[platform] = append(s.platforms[platform], node.Name)
		if !inMajority.Has(node) {
			s.Dropped[ByArchitecture] = append(s.Dropped[ByArchitecture], node.Name)
		}
		if domain := node.Labels[topologyKey]; domain != "" {
			domains.Insert(domain)
		}
	}
	if topologyKey != "" {
		s.Facts.TopologyMode, s.Facts.DomainCount = "topology", domains.Len()
	}
}

func sortedByName[T interface{ GetName() string }](objects []T) []T {
	return slices.SortedStableFunc(slices.Values(objects), func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
}
