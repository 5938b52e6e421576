// Package preflight asks the API server whether it would accept a run, and all
// that is created for it. It stores nothing.
//
// It plans its calls, makes them together, and then interprets their answers.
package preflight

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/internal/telemetry"
)

// FieldManager marks the dry-runs, so that Gantry's webhooks can leave them alone. Anyone may use it: a dry-run stores nothing.
const FieldManager = "gantry-preflight"

// API is what pre-flight needs of a cluster. Every call ends when the context does.
type API interface {
	// DryRun returns the warnings and the error of a create that stores nothing.
	DryRun(ctx context.Context, object *unstructured.Unstructured) (warnings []string, err error)
	// Admit is such a create too, and returns the object as it would have been stored.
	Admit(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error)
	run.Reader
	run.Lister
	run.Remote
}

// Input is what will be created, as its creator will send it.
type Input struct {
	Namespace    string
	Dependencies []Dependency
	// Parent is the object that the TrainJob is made from, such as a Workflow's Job, or nil.
	Parent *Parent
	// Run is nil for a workload of another kind. TrainJob is nil too where it is the object that is being admitted.
	Run      *run.Run
	TrainJob *unstructured.Unstructured
	// References are those outside the dependencies and the pods.
	References []Reference

	// ExtraKinds may be dependencies beside the controller's own five.
	ExtraKinds []schema.GroupKind
	// Creating is false where the dependencies may exist already.
	Creating bool
	// Started says that the run may have objects already, which count against its quotas.
	Started bool
}

// Dependency is one as it is written, and as it is sent.
type Dependency struct {
	run.Dependency
	Sent *unstructured.Unstructured
}

// Parent is an object, and the place in the manifest of its template.
type Parent struct {
	Sent *unstructured.Unstructured
	Path *field.Path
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
	run.Report
	// Rows has the dependencies, the parent and the TrainJob, in that order.
	Rows []Row
	// Pods has one for each of the run's.
	Pods []fit.Pod
	// Created are the JobSet, and the first Job and pod of each replicated job, as far as they were admitted.
	Created []*unstructured.Unstructured
}

// Check runs the whole pre-flight, and returns by the context's deadline.
func Check(ctx context.Context, api API, in Input) Report {
	ctx, end := telemetry.StartSpan(ctx, "preflight")
	defer end()
	p := newPlan(in)
	ask(ctx, api, p)
	report := interpret(ctx, api, p)
	report.hideSecrets(in)
	return report
}

// hideSecrets covers a runtime of the cluster too, which the requester may have no right to read.
func (r *Report) hideSecrets(in Input) {
	secrets := sync.OnceValue(func() untyped.Secrets {
		var sent []map[string]any
		for _, dependency := range in.Dependencies {
			sent = append(sent, dependency.Object)
		}
		if in.Run != nil {
			sent = append(sent, in.Run.Spec, in.Run.Runtime.Object)
		}
		return untyped.SecretsIn(sent...)
	})
	r.HideSecrets(secrets)
	for i, row := range r.Rows {
		if row.Error != "" || row.Warning != "" {
			r.Rows[i].Error, r.Rows[i].Warning = secrets().Hide(row.Error), secrets().Hide(row.Warning)
		}
	}
}
