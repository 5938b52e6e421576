package workflow

import (
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/workflow/threshold"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var thresholdRules = rule.Set{{
	ID: finding.WorkflowThresholds, Default: finding.Warn,
	Finds: "A threshold has a key that the controller does not know, or a metric that nothing measures",
}}

func checkThresholds(s *subject) (found []finding.Finding) {
	job := fieldpath.At[object](s.result.Spec, "jobTemplate", "spec")
	thresholds := fieldpath.At[object](s.result.Spec, "validation", "performance", "thresholds", "thresholds")
	path := specPath.Child("validation", "performance", "thresholds", "thresholds")
	if len(thresholds) == 0 { // or else they replace the template's
		thresholds = fieldpath.At[object](job, "thresholds")
		path = specPath.Child("jobTemplate", "spec", "thresholds")
	}
	for _, metric := range slices.Sorted(maps.Keys(thresholds)) {
		var problem string
		switch measurement := threshold.Measurement(metric); {
		case measurement == "":
			problem = threshold.UnknownMetric(metric)
		case job[measurement] == nil:
			problem = "is not measured, so the run ends in MeasurementTimeout; add spec.jobTemplate.spec." + measurement
		case threshold.Compile(fieldpath.At[string](thresholds, metric)) == threshold.Type: // workflow.resolved reports its syntax
			problem = threshold.BadExpression
		}
		if problem != "" && len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.WorkflowThresholds, path.Key(metric), "%s", problem))
		}
	}
	return found
}
