package nvcre

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// The kind that Gantry resolves, and the two of which the controller makes it.
var (
	WorkflowKind      = schema.FromAPIVersionAndKind(APIVersion, "Workflow")
	WorkloadRunKind   = schema.FromAPIVersionAndKind(APIVersion, "WorkloadRun")
	CertificationKind = schema.FromAPIVersionAndKind(APIVersion, "Certification")
)

// Where a Workflow holds its TrainJob.
var (
	// TrainJobKeys lead to it from a job template.
	TrainJobKeys = []string{"spec", "workload", "trainJob"}
	// TrainJobPath leads to it from the Workflow.
	TrainJobPath = field.NewPath("spec", "jobTemplate").Child(TrainJobKeys[0], TrainJobKeys[1:]...)
)

// TrainJobOf returns the TrainJob's spec within a Workflow's spec, or nil.
func TrainJobOf(spec map[string]any) map[string]any {
	template := fieldpath.At[map[string]any](spec, "jobTemplate")
	return fieldpath.At[map[string]any](template, TrainJobKeys...)
}
