package nvcre

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Override changes a Workflow where its condition holds.
type Override struct {
	When When `json:"when"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	JobTemplate *runtime.RawExtension `json:"jobTemplate,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	JobTemplatePatch *runtime.RawExtension  `json:"jobTemplatePatch,omitempty"`
	Dependencies     []Dependency           `json:"dependencies,omitempty"`
	Orchestration    *OrchestrationOverride `json:"orchestration,omitempty"`
}

// OrchestrationOverride is Orchestration without its default for iterations.
type OrchestrationOverride struct {
	Target     *fleet.Target `json:"target,omitempty"`
	Topology   *Topology     `json:"topology,omitempty"`
	Placement  Placement     `json:"placement,omitempty"`
	Diagnose   *Diagnose     `json:"diagnose,omitempty"`
	Execution  *Execution    `json:"execution,omitempty"`
	Iterations *int          `json:"iterations,omitempty"`
}

// When is a condition on the target nodes.
type When struct {
	GPUArchitecture *StringMatcher   `json:"gpuArchitecture,omitempty"`
	Platform        *StringMatcher   `json:"platform,omitempty"`
	Fabric          *StringMatcher   `json:"fabric,omitempty"`
	WorkloadKind    string           `json:"workloadKind,omitempty"`
	Topology        *TopologyMatcher `json:"topology,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Config     *runtime.RawExtension `json:"config,omitempty"`
	Expression string                `json:"expression,omitempty"`
}

// StringMatcher tests a name.
type StringMatcher struct {
	Equals string   `json:"equals,omitempty"`
	In     []string `json:"in,omitempty"`
	NotIn  []string `json:"notIn,omitempty"`
}

// TopologyMatcher tests how the nodes are grouped.
type TopologyMatcher struct {
	Mode        string      `json:"mode,omitempty"`
	DomainCount *IntMatcher `json:"domainCount,omitempty"`
}

// IntMatcher tests a count.
type IntMatcher struct {
	Equals      *int `json:"equals,omitempty"`
	GreaterThan *int `json:"greaterThan,omitempty"`
	LessThan    *int `json:"lessThan,omitempty"`
}
