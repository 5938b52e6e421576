package hardware

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	policySingleNUMANode = "single-numa-node"
	maxZoneID            = 63
)

// The scopes of the kubelet's topology manager.
const (
	ScopePod       = "pod"
	ScopeContainer = "container"
)

// NUMA is what a cluster says about alignment. The zero value knows nothing.
type NUMA struct {
	// Topologies are by node name.
	Topologies map[string]*Topology
	Scheduler  *NUMAScheduler
}

// Topology is a node's NUMA zones, in the order of their IDs.
type Topology struct {
	Policy, Scope          string
	Allocatable, Available []Amounts
	// Key is the same for topologies that place pods alike.
	Key string
}

// legacyPolicies maps the start of a deprecated topologyPolicies entry to the policy.
var legacyPolicies = map[string]string{"SingleNUMANode": policySingleNUMANode, "Restricted": "restricted", "BestEffort": "best-effort"}

// ReadTopology reads a NodeResourceTopology object. It returns nil for one that cannot be read.
func ReadTopology(nrt map[string]any) *Topology {
	var typed nodeResourceTopology
	if runtime.DefaultUnstructuredConverter.FromUnstructured(nrt, &typed) != nil {
		return nil
	}
	t := &Topology{Policy: "none", Scope: ScopeContainer}
	if len(typed.TopologyPolicies) > 0 {
		legacy := typed.TopologyPolicies[0]
		for suffix, scope := range map[string]string{"PodLevel": ScopePod, "ContainerLevel": ScopeContainer} {
			if name, ok := strings.CutSuffix(legacy, suffix); ok && legacyPolicies[name] != "" {
				t.Policy, t.Scope = legacyPolicies[name], scope
			}
		}
	}
	for _, a := range typed.Attributes {
		switch {
		case a.Name == "topologyManagerPolicy" && (a.Value == "none" || slices.Contains(slices.Collect(maps.Values(legacyPolicies)), a.Value)):
			t.Policy = a.Value
		case a.Name == "topologyManagerScope" && (a.Value == ScopePod || a.Value == ScopeContainer):
			t.Scope = a.Value
		}
	}

	zones := slices.DeleteFunc(typed.Zones, func(z numaZone) bool { return zoneID(z) < 0 })
	slices.SortStableFunc(zones, func(a, b numaZone) int { return cmp.Compare(zoneID(a), zoneID(b)) })
	for _, zone := range zones {
		allocatable, available := Amounts{}, Amounts{}
		for _, r := range zone.Resources {
			name := corev1.ResourceName(r.Name)
			allocatable[name] = r.Allocatable.MilliValue()
			available[name] = r.Available.MilliValue()
		}
		t.Allocatable = append(t.Allocatable, allocatable)
		t.Available = append(t.Available, available)
	}
	t.Key = fmt.Sprint(t.Policy, t.Scope, t.Allocatable, t.Available)
	return t
}

// zoneID is -1 for a zone that is not a NUMA node.
func zoneID(zone numaZone) int {
	digits, ok := strings.CutPrefix(zone.Name, "node-")
	id, err := strconv.Atoi(digits)
	if !ok || err != nil || zone.Type != "Node" || id < 0 || id > maxZoneID {
		return -1
	}
	return id
}

// Aligns reports whether the node's kubelet insists on one zone, and its zones are known.
func (t *Topology) Aligns() bool {
	return t != nil && t.Policy == policySingleNUMANode && len(t.Allocatable) > 0
}

// Lists reports whether any zone has a resource.
func (t *Topology) Lists(name corev1.ResourceName) bool {
	return slices.ContainsFunc(t.Allocatable, func(zone Amounts) bool {
		_, ok := zone[name]
		return ok
	})
}

// nodeResourceTopology has the name of its node.
type nodeResourceTopology struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	TopologyPolicies  []string            `json:"topologyPolicies,omitempty"`
	Attributes        []topologyAttribute `json:"attributes,omitempty"`
	Zones             []numaZone          `json:"zones"`
}

// topologyAttribute is a setting of the kubelet, such as topologyManagerPolicy.
type topologyAttribute struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// numaZone is a NUMA node where its type is Node.
type numaZone struct {
	Name      string         `json:"name"`
	Type      string         `json:"type"`
	Resources []zoneResource `json:"resources,omitempty"`
}

// zoneResource is how much a zone has of one resource.
type zoneResource struct {
	Name        string            `json:"name"`
	Capacity    resource.Quantity `json:"capacity"`
	Allocatable resource.Quantity `json:"allocatable"`
	Available   resource.Quantity `json:"available"`
}
