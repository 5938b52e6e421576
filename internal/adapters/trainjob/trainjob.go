// Package trainjob is the adapter of Kubeflow Trainer's kinds. It makes a TrainJob's JobSet from
// its runtime as Trainer does, and has the faults for which Trainer refuses either.
package trainjob

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var specPath = field.NewPath("spec")

// SchemaRules has the rule for what the CRDs of these kinds refuse.
var SchemaRules = crd.Rules{crd.OtherFields: finding.PreflightTrainJob}

// Adapter is that of TrainJobs.
type Adapter struct{}

// Expand returns the TrainJob's images, with those of its runtime, and its workload.
func (a Adapter) Expand(ctx context.Context, on cluster.View, req workload.Request) (workload.Expansion, error) {
	if req.HasEnded("Complete", "Failed") {
		return workload.Expansion{}, nil
	}
	written := Written{
		Namespace: req.Namespace, Name: req.Name(), Labels: (&unstructured.Unstructured{Object: req.Object}).GetLabels(),
		Spec: inCurrentTerms(fieldpath.At[map[string]any](req.Object, "spec")),
		Path: specPath, NamePath: field.NewPath("metadata", "name"), LabelsPath: field.NewPath("metadata", "labels"),
	}
	runtime := findRuntime(ctx, on, written)
	hasImage := fieldpath.At[string](written.Spec, "trainer", "image") != ""
	expansion := workload.Expansion{
		Images: image.Find(written.Spec, specPath, ""),
		Parts:  []workload.Expansion{runtime.Images(specPath.Child("runtimeRef", "name"), hasImage)},
	}
	if a.IsByQueue(req) {
		return expansion, nil
	}
	w, found := newRun(written, runtime).expand(ctx, on)
	w.IsStored = req.IsStored()
	expansion.Findings, expansion.Workloads = found, []*workload.Workload{w}
	return expansion.Translated(runtime.noteIn), nil
}

// noteIn names the runtime in each finding whose field is written there.
func (r NamedRuntime) noteIn(found []finding.Finding) []finding.Finding {
	for i, f := range found {
		if f.Path == "spec.runtimeRef" && r.Object != nil && !strings.Contains(f.Problem, r.name()) {
			found[i] = f.WithNote("in %s", r.name())
		}
	}
	return found
}

// Skips reports a request that is judged as a part of a Workflow, or when the TrainJob is resumed.
func (a Adapter) Skips(req workload.Request) bool {
	return isJudgedWithWorkflow(req) || a.isJudgedAtResume(req)
}

// isJudgedWithWorkflow reports a delete, one of Gantry's own dry-runs, a write by the Workflow controller, and in the audit
// what that controller has made. An update is judged whoever owns the object, since anyone can write an owner.
func isJudgedWithWorkflow(req workload.Request) bool {
	owners := (&unstructured.Unstructured{Object: req.Object}).GetOwnerReferences()
	isWorkflows := slices.ContainsFunc(owners, func(owner metav1.OwnerReference) bool { return strings.HasPrefix(owner.APIVersion, nvcre.Group+"/") })
	return req.Object == nil || req.IsOwnDryRun() || req.Settings.IsByController || isWorkflows && req.Old == nil && req.IsStored()
}
