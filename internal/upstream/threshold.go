package upstream

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// BadThreshold is the message for an expression that [Compile] finds a fault in.
const BadThreshold = `fails the run after it has ended, because it must use only the number value and give true or false; write a comparison such as "value >= 400"`

// Measurement returns the field that switches the measurement of a metric on, or "" for an unknown metric.
func Measurement(metric string) string { return Known().Metrics[metric] }

// UnknownMetric returns the message for one.
func UnknownMetric(metric string) string {
	metrics := slices.Sorted(maps.Keys(Known().Metrics))
	return "is not a metric that the controller knows, which fails the run after it has ended; " + finding.Hint(metric, metrics, "use one of "+finding.List(metrics))
}

// ThresholdFault is what is wrong with an expression.
type ThresholdFault int

// The faults.
const (
	NoFault ThresholdFault = iota
	SyntaxFault
	TypeFault
)

// maxThresholdLength bounds an expression that is compiled.
const maxThresholdLength = 1024

// thresholdEnvironment has no macros, whose loops could make type checking slow.
var thresholdEnvironment = sync.OnceValues(func() (*cel.Env, error) {
	return cel.NewEnv(cel.ClearMacros(), cel.Variable("value", cel.DoubleType), cel.CrossTypeNumericComparisons(true))
})

// CompileThreshold finds no fault in a long expression, and none of type in one that has a list or a map to loop over.
func CompileThreshold(expression string) ThresholdFault {
	env, err := thresholdEnvironment()
	if err != nil || len(expression) > maxThresholdLength {
		return NoFault
	}
	parsed, issues := env.Parse(expression)
	if issues.Err() != nil {
		return SyntaxFault
	}
	if strings.ContainsAny(expression, "]}") {
		return NoFault
	}
	checked, issues := env.Check(parsed)
	if issues.Err() != nil || !checked.OutputType().IsExactType(cel.BoolType) {
		return TypeFault
	}
	return NoFault
}
