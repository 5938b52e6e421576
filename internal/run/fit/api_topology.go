package fit

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
