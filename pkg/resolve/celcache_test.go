package resolve

import (
	"fmt"
	"testing"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestTheCELCacheHoldsTwoWorkflowsAtTheirLimitsAndNoMore(t *testing.T) {
	for width, room := range map[int]int{8: 2 * maxOverrides, maxExpressionBytes: 2 * maxCELBytes / maxExpressionBytes} {
		cache, builds := newCELCache[string](), 0
		ask := func(i int) {
			expression := fmt.Sprintf("%*d", width, i)
			got, err := cache.get(expression, func(text string) (string, error) {
				builds++
				return text, nil
			})
			testkit.NoError(t, err)
			testkit.Equal(t, "what was built", expression, got)
		}
		for i := range 2 * room {
			ask(i % room)
		}
		testkit.Equal(t, "builds, with each asked for twice", room, builds)
		ask(room)
		ask(0)
		testkit.Equal(t, "builds, after one more has pushed the first out", room+2, builds)
	}
}
