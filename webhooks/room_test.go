package webhooks

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestLargeReviewsTakeTurnsAndSmallOnesNeverWait(t *testing.T) {
	r := newRoom()
	dense := bytes.Repeat([]byte(`{"a":1},`), 100_000)
	leave, err := r.enter(t.Context(), dense)
	NoError(t, err)

	outOfTime, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = r.enter(outOfTime, dense[:len(dense)/10])
	Equal(t, "a second large one is turned away", true, errors.Is(err, errNoRoom))
	example := Object(t, File(t, Root("examples", "workflow.yaml")))
	_, err = r.enter(outOfTime, reviewOf(example, example))
	NoError(t, err)

	leave()
	_, err = r.enter(t.Context(), dense)
	NoError(t, err)
}

func TestTheLimitOnValuesIsExact(t *testing.T) {
	const inTemplate = 11 // with the list that is added
	for extra, allowed := range map[int]bool{0: true, 1: false, 1000: false} {
		template := Template(t)
		Set(template, "spec.examples", slices.Repeat([]any{map[string]any{}}, engine.MaxValues-inTemplate+extra))
		_, response := post(serve(t, "aws")["/validate-catalog"], reviewOf(template, nil))
		if Equal(t, "it is admitted", allowed, response.Allowed); !allowed {
			Equal(t, "the denial", "spec: the EngramTemplate has more than 200000 values; move large data into an image or a volume [request.limit]", response.Result.Message)
		}
	}
}
