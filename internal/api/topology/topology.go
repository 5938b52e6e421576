// Package topology describes what nodes publish about their NUMA zones.
//
// +groupName=topology.node.k8s.io
// +versionName=v1alpha2
package topology

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeResourceTopology has the name of its node.
//
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:metadata:annotations="api-approved.kubernetes.io=unapproved, a stand-in for tests"
type NodeResourceTopology struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	TopologyPolicies  []string    `json:"topologyPolicies,omitempty"`
	Attributes        []Attribute `json:"attributes,omitempty"`
	Zones             []Zone      `json:"zones"`
}

// Attribute is a setting of the kubelet, such as topologyManagerPolicy.
type Attribute struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Zone is a NUMA node where its type is Node.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Zone struct {
	Name      string     `json:"name"`
	Type      string     `json:"type"`
	Resources []Resource `json:"resources,omitempty"`
}

// Resource is how much a zone has of one resource.
type Resource struct {
	Name        string            `json:"name"`
	Capacity    resource.Quantity `json:"capacity"`
	Allocatable resource.Quantity `json:"allocatable"`
	Available   resource.Quantity `json:"available"`
}
