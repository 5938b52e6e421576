package workflow

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func checkThresholds(spec map[string]any, measurementsPath *field.Path) (found []finding.Finding) {
	job := fieldpath.At[map[string]any](spec, "jobTemplate", "spec")
	thresholds := fieldpath.At[map[string]any](spec, "validation", "performance", "thresholds", "thresholds")
	path := specPath.Child("validation", "performance", "thresholds", "thresholds")
	if len(thresholds) == 0 { // or else they replace the template's
		thresholds = fieldpath.At[map[string]any](job, "thresholds")
		path = specPath.Child("jobTemplate", "spec", "thresholds")
	}
	for _, metric := range slices.Sorted(maps.Keys(thresholds)) {
		var problem string
		switch measurement := upstream.Measurement(metric); {
		case measurement == "":
			problem = upstream.UnknownMetric(metric)
		case job[measurement] == nil:
			problem = "is not measured, so the run ends in MeasurementTimeout; add " + measurementsPath.Child(measurement).String()
		case upstream.CompileThreshold(fieldpath.At[string](thresholds, metric)) == upstream.TypeFault: // workflow.resolved reports its syntax
			problem = upstream.BadThreshold
		}
		if problem != "" && len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.WorkflowThresholds, path.Key(metric), "%s", problem))
		}
	}
	return found
}
