package fit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	policySingleNUMANode = "single-numa-node"
	scopePod             = "pod"
	scopeContainer       = "container"
	maxZoneID            = 63
)

// Topology is a node's NUMA zones, in the order of their IDs.
type Topology struct {
	Policy, Scope          string
	allocatable, available []amounts
	// key is the same for topologies that place pods alike.
	key string
}

// legacyPolicies maps the start of a deprecated topologyPolicies entry to the policy.
var legacyPolicies = map[string]string{"SingleNUMANode": policySingleNUMANode, "Restricted": "restricted", "BestEffort": "best-effort"}

// ReadTopology reads a NodeResourceTopology object. It returns nil for one that cannot be read.
func ReadTopology(nrt map[string]any) *Topology {
	var typed nodeResourceTopology
	if runtime.DefaultUnstructuredConverter.FromUnstructured(nrt, &typed) != nil {
		return nil
	}
	t := &Topology{Policy: "none", Scope: scopeContainer}
	if len(typed.TopologyPolicies) > 0 {
		legacy := typed.TopologyPolicies[0]
		for suffix, scope := range map[string]string{"PodLevel": scopePod, "ContainerLevel": scopeContainer} {
			if name, ok := strings.CutSuffix(legacy, suffix); ok && legacyPolicies[name] != "" {
				t.Policy, t.Scope = legacyPolicies[name], scope
			}
		}
	}
	for _, a := range typed.Attributes {
		switch {
		case a.Name == "topologyManagerPolicy" && (a.Value == "none" || slices.Contains(slices.Collect(maps.Values(legacyPolicies)), a.Value)):
			t.Policy = a.Value
		case a.Name == "topologyManagerScope" && (a.Value == scopePod || a.Value == scopeContainer):
			t.Scope = a.Value
		}
	}

	zones := slices.DeleteFunc(typed.Zones, func(z numaZone) bool { return zoneID(z) < 0 })
	slices.SortStableFunc(zones, func(a, b numaZone) int { return cmp.Compare(zoneID(a), zoneID(b)) })
	for _, zone := range zones {
		allocatable, available := amounts{}, amounts{}
		for _, r := range zone.Resources {
			name := corev1.ResourceName(r.Name)
			allocatable[name] = r.Allocatable.MilliValue()
			available[name] = r.Available.MilliValue()
		}
		t.allocatable = append(t.allocatable, allocatable)
		t.available = append(t.available, available)
	}
	t.key = fmt.Sprint(t.Policy, t.Scope, t.allocatable, t.available)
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

// aligns reports whether the node's kubelet insists on one zone, and its zones are known.
func (t *Topology) aligns() bool {
	return t != nil && t.Policy == policySingleNUMANode && len(t.allocatable) > 0
}

func (t *Topology) lists(name corev1.ResourceName) bool {
	return slices.ContainsFunc(t.allocatable, func(zone amounts) bool {
		_, ok := zone[name]
		return ok
	})
}
