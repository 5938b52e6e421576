package workflow

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/workflow"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

// checkStaleRender compares the render annotations with the nodes of today.
func (a Adapter) checkStaleRender(r resolved) []finding.Finding {
	isJustStamped := a.rendered != nil && !a.rendered.WasRendered
	if isJustStamped || !r.Nodes.KnowsHardware() {
		return nil
	}
	annotations := (&unstructured.Unstructured{Object: r.Object}).GetAnnotations()
	var found []finding.Finding
	compare := func(key, detected string) {
		if stamped, ok := annotations[key]; ok && stamped != detected {
			found = append(found, finding.New(finding.WorkflowStaleRender, field.NewPath("metadata", "annotations").Key(key),
				"the Workflow was resolved for %s, and its target nodes are %s; create it anew from the manifest with its overrides",
				finding.Quote(stamped), finding.Quote(detected)))
		}
	}
	if annotations[workflow.AnnotationPlatform] != annotations[resolve.AnnotationPlatform] {
		compare(resolve.AnnotationPlatform, r.Nodes.Facts.Platform)
	}
	compare(resolve.AnnotationArchitecture, r.Nodes.Facts.Architecture)
	return found
}
