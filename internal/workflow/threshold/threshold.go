// Package threshold judges the thresholds of a run. The controller reads them only
// when the workload has succeeded, so a slip in one costs the whole run.
package threshold

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/gantry-admission/gantry/internal/upstream"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// BadExpression is the message for an expression that [Compile] finds a fault in.
const BadExpression = `fails the run after it has ended, because it must use only the number value and give true or false; write a comparison such as "value >= 400"`

// Measurement returns the field that switches the measurement of a metric on, or "" for an unknown metric.
func Measurement(metric string) string { return upstream.Known().Metrics[metric] }

// UnknownMetric returns the message for one.
func UnknownMetric(metric string) string {
	metrics := slices.Sorted(maps.Keys(upstream.Known().Metrics))
	return "is not a metric that the controller knows, which fails the run after it has ended; " + finding.Hint(metric, metrics, "use one of "+finding.List(metrics))
}

// Fault is what is wrong with an expression.
type Fault int

// The faults.
const (
	None Fault = iota
	Syntax
	Type
)

// maxLength bounds an expression that is compiled.
const maxLength = 1024

// environment has no macros, whose loops could make type checking slow.
var environment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.ClearMacros(), cel.Variable("value", cel.DoubleType), cel.CrossTypeNumericComparisons(true))
})

// Compile finds no fault in a long expression, and none of type in one that has a list or a map to loop over.
func Compile(expression string) Fault {
	env, err := environment()
	if err != nil || len(expression) > maxLength {
		return None
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return Syntax
	}
	if strings.ContainsAny(expression, "]}") {
		return None
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil || !checked.OutputType().IsExactType(cel.BoolType) {
		return Type
	}
	return None
}
