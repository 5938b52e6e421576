package threshold_test

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workflow/threshold"
)

func TestCompile(t *testing.T) {
	for expression, want := range map[string]threshold.Fault{
		"value >= 900":                 threshold.None,
		"value > 0.9 && value <= 1.0":  threshold.None,
		"[1.0, 2.0].all(x, value > x)": threshold.None,
		"900":                          threshold.Type,
		"value * 2.0":                  threshold.Type,
		"busBandwidthGBps > 900":       threshold.Type,
		">= 900":                       threshold.Syntax,
		"value >= 900GB":               threshold.Syntax,
		"":                             threshold.Syntax,
	} {
		Equal(t, "the fault of "+expression, want, threshold.Compile(expression))
	}
}
