// Package nvcre describes the API of NVIDIA's Cluster Readiness Engine.
//
// +groupName=nvcre.nvidia.com
// +versionName=v1alpha1
package nvcre

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/pkg/fleet"
)

// The API's group, and the account that its controller runs as.
const (
	Group          = "nvcre.nvidia.com"
	APIVersion     = Group + "/v1alpha1"
	ControllerUser = "system:serviceaccount:nvcre:nvcre-manager"
)

// Workflow runs a job template over a set of GPU nodes.
//
// +kubebuilder:subresource:status
type Workflow struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              WorkflowSpec          `json:"spec"`
	Status            *runtime.RawExtension `json:"status,omitempty"`
}

// WorkflowSpec is what Gantry resolves.
//
// +kubebuilder:validation:XValidation:rule="has(self.gangScheduler) == has(oldSelf.gangScheduler)",message="gangScheduler cannot be added or removed after creation"
type WorkflowSpec struct {
	Namespace     string        `json:"namespace,omitempty"`
	JobTemplate   JobTemplate   `json:"jobTemplate"`
	Orchestration Orchestration `json:"orchestration"`
	Dependencies  []Dependency  `json:"dependencies,omitempty"`
	Overrides     []Override    `json:"overrides,omitempty"`
	Validation    *Validation   `json:"validation,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="gangScheduler is immutable"
	GangScheduler *GangScheduler `json:"gangScheduler,omitempty"`
}

// JobTemplate is the Job that each group of nodes runs.
type JobTemplate struct {
	Metadata *PrunedMetadata `json:"metadata,omitempty"`
	Spec     JobSpec         `json:"spec"`
}

// PrunedMetadata has no fields, so the API server drops whatever is put in it.
type PrunedMetadata struct{}

// Orchestration says where and how often the job runs.
type Orchestration struct {
	Target    *fleet.Target `json:"target,omitempty"`
	Topology  *Topology     `json:"topology,omitempty"`
	Placement Placement     `json:"placement,omitempty"`
	Diagnose  *Diagnose     `json:"diagnose,omitempty"`
	Execution *Execution    `json:"execution,omitempty"`
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	Iterations int `json:"iterations,omitempty"`
}

// Placement is Pinned when empty.
//
// +kubebuilder:validation:Enum=Pinned;Unpinned
type Placement string

// Unpinned runs one job and leaves the choice of nodes to the scheduler.
const Unpinned Placement = "Unpinned"

// Topology groups nodes by a label.
type Topology struct {
	// +kubebuilder:validation:MinLength=1
	TopologyKey  string `json:"topologyKey"`
	StrictDomain bool   `json:"strictDomain,omitempty"`
}

// Diagnose narrows a failure down to the nodes that cause it.
type Diagnose struct {
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	MinGroupSize int    `json:"minGroupSize,omitempty"`
	TopologyKey  string `json:"topologyKey,omitempty"`
}

// Execution bounds the jobs.
type Execution struct {
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	MaxConcurrent int    `json:"maxConcurrent,omitempty"`
	TimeoutPerJob string `json:"timeoutPerJob,omitempty"`
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	RetryFailedGroups int `json:"retryFailedGroups,omitempty"`
}

// Dependency is any object that the controller creates before the job.
//
// +kubebuilder:validation:XEmbeddedResource
// +kubebuilder:pruning:PreserveUnknownFields
type Dependency struct {
	When *When `json:"when,omitempty"`
}

// Validation judges the results.
type Validation struct {
	Performance *Performance `json:"performance,omitempty"`
}

// Performance judges measurements against thresholds.
type Performance struct {
	// +kubebuilder:default=false
	Enabled bool   `json:"enabled,omitempty"`
	Plugin  string `json:"plugin,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Config             *runtime.RawExtension `json:"config,omitempty"`
	Tracking           *Tracking             `json:"tracking,omitempty"`
	Thresholds         *Thresholds           `json:"thresholds,omitempty"`
	MeasurementTimeout string                `json:"measurementTimeout,omitempty"`
}

// Tracking says how finely results are kept.
type Tracking struct {
	// +kubebuilder:default=false
	PerNode bool `json:"perNode,omitempty"`
	// +kubebuilder:default=false
	PerDomain bool `json:"perDomain,omitempty"`
}

// Thresholds maps a metric to a CEL expression.
type Thresholds struct {
	Thresholds map[string]string `json:"thresholds,omitempty"`
}

// GangScheduler names the scheduler and queue of the run.
type GangScheduler struct {
	// +kubebuilder:validation:MinLength=1
	SchedulerName string `json:"schedulerName"`
	// +kubebuilder:validation:MaxLength=63
	Queue string `json:"queue,omitempty"`
	// +kubebuilder:validation:MaxLength=317
	QueueLabelKey string `json:"queueLabelKey,omitempty"`
}

// QueueLabel returns the label that the controller gives the run's TrainJob, Jobs and pods.
func (g GangScheduler) QueueLabel() (key, value string) {
	return cmp.Or(g.QueueLabelKey, "kai.scheduler/queue"), cmp.Or(g.Queue, "default-queue")
}
