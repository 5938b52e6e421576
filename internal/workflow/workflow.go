// Package workflow resolves a Workflow's overrides for its nodes, and is the mutator that stores
// the result. The mutator starts in mutate.go. The adapter that judges Workflows is adapters/workflow.
package workflow

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/crd"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	specPath      = field.NewPath("spec")
	overridesPath = specPath.Child("overrides")
	targetPath    = specPath.Child("orchestration", "target")
)

// SchemaRules has the rules for what the Workflow CRD refuses.
var SchemaRules = crd.Rules{"overrides": finding.WorkflowOverride, crd.OtherFields: finding.WorkflowResolved}

func annotationsOf(workflow map[string]any) map[string]string {
	return (&unstructured.Unstructured{Object: workflow}).GetAnnotations()
}
