package admission

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestLargeReviewsTakeTurnsAndNeverKeepAUsualOneWaiting(t *testing.T) {
	objects := newObjectLimiter()
	dense := untyped.DecodedSize(bytes.Repeat([]byte(`{"a":1},`), 100_000))
	leave, err := objects.reserve(t.Context(), dense)
	NoError(t, err)

	outOfTime, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err = objects.reserve(outOfTime, dense/10)
	Equal(t, "a second large one is turned away", true, errors.Is(err, errNoMemory))
	example := Object(t, File(t, Root("examples", "workflow.yaml")))
	_, err = objects.reserve(t.Context(), untyped.DecodedSize(reviewOf(example, example)))
	NoError(t, err)

	leave()
	_, err = objects.reserve(t.Context(), dense)
	NoError(t, err)
}

// The webhook for deletes fails open, so a failed call would let this one through.
func TestAReviewThatCanReserveNoMemoryIsDenied(t *testing.T) {
	template := Template(t, "spec.description: "+strings.Repeat("x", 1<<20))
	body := fmt.Sprintf(`{"request":{"uid":"7","kind":{"kind":"EngramTemplate"},"operation":"DELETE","oldObject":%s}}`, encode(template))
	for name, full := range map[string]func(*handler) memoryLimiter{
		"for its body":    func(h *handler) memoryLimiter { return h.bodies },
		"for its objects": func(h *handler) memoryLimiter { return h.objects },
	} {
		t.Run(name, func(t *testing.T) {
			h := serve(t, "aws")["/validate-catalog"]
			_, err := full(h).reserve(t.Context(), 1<<30)
			NoError(t, err)
			_, response := postWithin(h, "1s", []byte(body))
			Equal(t, "the answer", []any{types.UID("7"), false}, []any{response.UID, response.Allowed})
			Contains(t, response.Result.Message, "try again [request.limit]")
		})
	}
}

func TestTheLimitOnValuesIsExact(t *testing.T) {
	const inTemplate = 11 // with the list that is added
	for extra, allowed := range map[int]bool{0: true, 1: false, 1000: false} {
		template := Template(t)
		Set(template, "spec.examples", slices.Repeat([]any{[]any{}}, engine.MaxValues-inTemplate+extra))
		_, response := post(serve(t, "aws")["/validate-catalog"], reviewOf(template, nil))
		Equal(t, "it is admitted", allowed, response.Allowed)
		if !allowed {
			Equal(t, "the denial", "spec: the EngramTemplate has more than 200000 values; move large data into an image or a volume [request.limit]",
				response.Result.Message)
		}
	}
}

func TestAnObjectPaddedPastTheLimitHidesNothing(t *testing.T) {
	padded := func(edits ...string) map[string]any {
		template := Template(t, edits...)
		Set(template, "metadata.finalizers", slices.Repeat([]any{"a"}, engine.MaxValues+1))
		return template
	}
	huge := func(last string) map[string]any {
		template := Template(t)
		Set(template, "spec.examples", append(slices.Repeat([]any{[]any{}}, engine.MaxValues), []any{last}))
		return template
	}
	for name, c := range map[string]struct {
		old, object map[string]any
		denial      string
	}{
		"a spec changes behind the padding":      {old: padded(), object: padded("spec.version: none"), denial: "[request.limit]"},
		"a spec changes past its own limit":      {old: huge("a"), object: huge("b"), denial: "[request.limit]"},
		"the padding goes, and a fault comes":    {old: padded(), object: Template(t, "spec.version: none"), denial: "[catalog.version]"},
		"the padding goes, and an old one stays": {old: padded("spec.version: none"), object: Template(t, "spec.version: none", "spec.description: a")},
		"an unchanged spec":                      {old: padded(), object: padded("metadata.labels.a: b")},
		"an unchanged spec past its own limit":   {old: huge("a"), object: huge("a")},
		"a huge spec is mended":                  {old: huge("a"), object: Template(t)},
	} {
		t.Run(name, func(t *testing.T) {
			_, response := post(serve(t, "aws")["/validate-catalog"], reviewOf(c.object, c.old))
			Equal(t, "it is admitted", c.denial == "", response.Allowed)
			Contains(t, fmt.Sprint(response.Result), c.denial)
		})
	}
}
