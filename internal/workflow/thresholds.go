package workflow

import (
	"maps"
	"slices"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var thresholdRules = rule.Set{{
	ID: finding.WorkflowThresholds, Default: finding.Warn,
	Finds: "A threshold has a key that the controller does not know, or a metric that nothing measures",
}}

func checkThresholds(s *subject) (found []finding.Finding) {
	job := fieldpath.At[map[string]any](s.result.Spec, "jobTemplate", "spec")
	thresholds := fieldpath.At[map[string]any](s.result.Spec, "validation", "performance", "thresholds", "thresholds")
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
			problem = "is not measured, so the run ends in MeasurementTimeout; add spec.jobTemplate.spec." + measurement
		case upstream.CompileThreshold(fieldpath.At[string](thresholds, metric)) == upstream.TypeFault: // workflow.resolved reports its syntax
			problem = upstream.BadThreshold
		}
		if problem != "" && len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.WorkflowThresholds, path.Key(metric), "%s", problem))
		}
	}
	return found
}
