package resolve

// The workload's labels are copied to the TrainJob, beside the labels by which
// the controller finds it again.

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const maxWorkloadLabels = 32

var workloadLabelsPath = jobPath.Child("workloadMetadata", "labels")

func workloadLabels(spec map[string]any) map[string]any {
	return at[map[string]any](spec, "jobTemplate", "spec", "workloadMetadata", "labels")
}

func checkWorkloadLabels(spec map[string]any) []finding.Finding {
	labels := workloadLabels(spec)
	if len(labels) > maxWorkloadLabels {
		return unresolvable(workloadLabelsPath, "has %d labels, with any queue label, and the most is %d; remove some", len(labels), maxWorkloadLabels)
	}
	var found []finding.Finding
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		path := workloadLabelsPath.Key(key)
		found = slices.Concat(found, checkLabelKey(key, path), checkLabelValue(at[string](labels, key), path))
	}
	return found
}

func checkLabelKey(key string, path *field.Path) []finding.Finding {
	switch {
	case key == "app.kubernetes.io/managed-by" || strings.HasPrefix(key, "nvcre.nvidia.com/"):
		return unresolvable(path, "the label %s is reserved for the controller; use another key", finding.Quote(key))
	case len(validation.IsQualifiedName(key)) > 0:
		return unresolvable(path, `%s is not a label key; write it like "team" or "example.com/team"`, finding.Quote(key))
	}
	return nil
}

func checkLabelValue(value string, path *field.Path) []finding.Finding {
	if len(validation.IsValidLabelValue(value)) == 0 {
		return nil
	}
	return unresolvable(path, "%s is not a label value; use at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end",
		finding.Quote(value))
}
