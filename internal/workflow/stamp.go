package workflow

import (
	"maps"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/workflow/reapply"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

var stampKeys = []string{resolve.AnnotationPlatform, resolve.AnnotationArchitecture, resolve.AnnotationApplied, resolve.AnnotationFabric}

// stamp rewrites all the render annotations and the record, which may be nil.
// It changes nothing, and returns false, where they would not fit.
func stamp(workflow map[string]any, stamps map[string]string, record *reapply.Record) bool {
	before := annotationsOf(workflow)
	annotations := map[string]string{}
	maps.Copy(annotations, before)
	for _, key := range stampKeys {
		delete(annotations, key)
	}
	delete(annotations, reapply.AnnotationRecord)
	maps.Copy(annotations, stamps)
	if record != nil {
		record.Describe(workflow)
		annotations[reapply.AnnotationRecord] = record.String()
	}
	if maps.Equal(annotations, before) {
		return true
	}
	if apivalidation.ValidateAnnotationsSize(annotations) != nil {
		return false
	}
	setAnnotations(workflow, annotations)
	return true
}

func setAnnotations(workflow map[string]any, annotations map[string]string) {
	if len(annotations) == 0 {
		annotations = nil
	}
	if workflow["metadata"] == nil {
		workflow["metadata"] = map[string]any{}
	}
	(&unstructured.Unstructured{Object: workflow}).SetAnnotations(annotations)
}

func stampsOf(annotations map[string]any) map[string]string {
	stamps := map[string]string{}
	for _, key := range stampKeys {
		if value, ok := annotations[key].(string); ok {
			stamps[key] = value
		}
	}
	return stamps
}
