package upstream_test

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/upstream"
)

func TestCompile(t *testing.T) {
	for expression, want := range map[string]upstream.ThresholdFault{
		"value >= 900":                 upstream.NoFault,
		"value > 0.9 && value <= 1.0":  upstream.NoFault,
		"[1.0, 2.0].all(x, value > x)": upstream.NoFault,
		"900":                          upstream.TypeFault,
		"value * 2.0":                  upstream.TypeFault,
		"busBandwidthGBps > 900":       upstream.TypeFault,
		">= 900":                       upstream.SyntaxFault,
		"value >= 900GB":               upstream.SyntaxFault,
		"":                             upstream.SyntaxFault,
	} {
		Equal(t, "the fault of "+expression, want, upstream.CompileThreshold(expression))
	}
}
