package hardware

import corev1 "k8s.io/api/core/v1"

// Declared is the policy's own description of the nodes that can come.
type Declared struct {
	Pools []DeclaredPool `json:"pools"`
}

// DeclaredPool is one kind of node.
type DeclaredPool struct {
	Name string `json:"name"`
	// MaxNodes counts those that exist too, which are known by the Labels.
	MaxNodes    int64               `json:"maxNodes"`
	Labels      map[string]string   `json:"labels,omitempty"`
	Taints      []corev1.Taint      `json:"taints,omitempty"`
	Allocatable corev1.ResourceList `json:"allocatable"`
}
