// Package preflight asks the API server whether it would accept what the
// Workflow controller is going to create. It stores nothing.
//
// Planning the calls and interpreting their answers are pure. Only send.go
// talks to a cluster.
package preflight

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/predict"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type object = map[string]any

// API is what pre-flight needs of a cluster. Both calls end when the context does.
type API interface {
	// DryRun returns the warnings and the error of a create that stores nothing.
	DryRun(ctx context.Context, object *unstructured.Unstructured) (warnings []string, err error)
	// Get ignores the namespace for a cluster-scoped kind.
	Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error)
}

// The errors of an API that pre-flight tells apart, beside the API server's own.
var (
	// ErrNoKind means that the cluster does not serve the kind.
	ErrNoKind = errors.New("the kind is not served")
	// ErrNotChecked means that the question is not asked, as when there is no cluster.
	ErrNotChecked = errors.New("needs a cluster")
)

// Input is a resolved Workflow.
type Input struct {
	predict.Workflow
	// ExtraKinds may be dependencies beside the controller's own five.
	ExtraKinds []schema.GroupKind
	// Creating is false for a Workflow whose dependencies may exist already.
	Creating bool
	// MadeUpNodes have none of the labels that real ones would.
	MadeUpNodes bool
}

// Row is the outcome of one dry-run.
type Row struct {
	Resource string `json:"resource"`
	Valid    bool   `json:"valid"`
	Error    string `json:"error,omitempty"`
	Warning  string `json:"warning,omitempty"`
}

// Report is what pre-flight found.
type Report struct {
	// Rows has the dependencies, the Job and the TrainJob, in that order.
	Rows     []Row
	Findings []finding.Finding
	// Pods are the pods of the run, as far as they are known.
	Pods []*run.Pod
	// NotChecked says what the API declined to look at.
	NotChecked []string
}

// Check runs the whole pre-flight, and returns by the context's deadline.
func Check(ctx context.Context, api API, in Input) Report {
	p := newPlan(in)
	ask(ctx, api, p)
	return interpret(p)
}
