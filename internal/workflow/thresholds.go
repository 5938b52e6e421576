package workflow

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/rule"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The controller reads thresholds only when the workload has succeeded, so a slip in one costs the whole run.

var thresholdRules = rule.Set{{
	ID: finding.WorkflowThresholds, Default: finding.Warn,
	Finds: "A threshold has a key that the controller does not know, or a metric that nothing measures",
}}

// measuredBy maps each metric to the field of the Job that switches its measurement on.
var measuredBy = map[string]string{
	"busBandwidthGBps": "bandwidthMeasurement",
	"algBandwidthGBps": "bandwidthMeasurement",
	"goodputRatio":     "goodputMeasurement",
	"avgTFLOPsPerGPU":  "goodputMeasurement",
	"avgStepTimeSec":   "goodputMeasurement",
}

func checkThresholds(s *subject) (found []finding.Finding) {
	job := fieldpath.At[object](s.result.Spec, "jobTemplate", "spec")
	thresholds := fieldpath.At[object](s.result.Spec, "validation", "performance", "thresholds", "thresholds")
	path := specPath.Child("validation", "performance", "thresholds", "thresholds")
	if len(thresholds) == 0 { // or else they replace the template's
		thresholds, path = fieldpath.At[object](job, "thresholds"), specPath.Child("jobTemplate", "spec", "thresholds")
	}
	metrics := slices.Sorted(maps.Keys(measuredBy))
	for _, metric := range slices.Sorted(maps.Keys(thresholds)) {
		var problem string
		switch measurement := measuredBy[metric]; {
		case measurement == "":
			problem = "is not a metric that the controller knows, which fails the run after it has ended; " + finding.Hint(metric, metrics, "use one of "+finding.List(metrics))
		case job[measurement] == nil:
			problem = "is not measured, so the run ends in MeasurementTimeout; add spec.jobTemplate.spec." + measurement
		case !comparesValue(fieldpath.At[string](thresholds, metric)):
			problem = `fails the run after it has ended, because it must use only the variable value and give true or false; write a comparison such as "value >= 400"`
		}
		if problem != "" && len(found) < finding.MaxPerRule {
			found = append(found, finding.New(finding.WorkflowThresholds, path.Key(metric), "%s", problem))
		}
	}
	return found
}

// thresholdEnv has no macros, whose loops could make type checking slow.
var thresholdEnv = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.ClearMacros(), cel.Variable("value", cel.DynType), cel.ParserExpressionSizeLimit(1024))
})

// comparesValue is true for what does not parse, which workflow.resolved reports, and for what has a list to loop over.
func comparesValue(expression string) bool {
	env, err := thresholdEnv()
	if err != nil || strings.Contains(expression, "]") {
		return true
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return true
	}
	checked, issues := env.Check(parsed)
	return issues.Err() == nil && checked.OutputType().IsExactType(cel.BoolType)
}
