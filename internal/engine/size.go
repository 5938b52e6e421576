package engine

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// MaxValues is the most JSON values in an object. Decoded, a dense object
	// takes fifty times its bytes, so a caller should count before it decodes.
	MaxValues = 200_000
	// maxObjects is lower, since a Go map takes seven times what another value does,
	// and an update holds several copies of a Workflow.
	maxObjects = 50_000
	// maxPathBytes bounds the keys that lead to a field. Every finding, origin
	// and error of a library below a long key would repeat it.
	maxPathBytes = 4096
)

// checkSize is all that is said of an object past a limit.
func checkSize(req Request) []finding.Finding {
	const fix = "move large data into an image or a volume"
	size := measure(req.Object)
	switch {
	case req.Oversized || size.values > MaxValues:
		return overLimit("the %s has more than %d values; %s", req.Kind(), MaxValues, fix)
	case size.objects > maxObjects:
		return overLimit("the %s has more than %d nested objects; %s", req.Kind(), maxObjects, fix)
	case size.pathBytes > maxPathBytes:
		return overLimit("the keys that lead to a field of the %s take %d bytes, and the limit is %d; shorten them", req.Kind(), size.pathBytes, maxPathBytes)
	}
	return nil
}

func overLimit(format string, args ...any) []finding.Finding {
	return []finding.Finding{finding.New(finding.RequestLimit, field.NewPath("spec"), format, args...)}
}

// extent is how large a value is. pathBytes is the length of its longest path.
type extent struct{ values, objects, pathBytes int }

func measure(value any) extent {
	whole := extent{values: 1}
	add := func(step int, child any) {
		part := measure(child)
		whole.values += part.values
		whole.objects += part.objects
		whole.pathBytes = max(whole.pathBytes, step+part.pathBytes)
	}
	switch value := value.(type) {
	case object:
		whole.objects++
		for key, child := range value {
			add(len(".")+len(key), child)
		}
	case []any:
		for _, child := range value {
			add(len("[]"), child)
		}
	}
	return whole
}

// TurnAway is the verdict on a request that could not be read for want of memory.
func (e *Engine) TurnAway(why error) Verdict {
	review := &Review{Policy: e.Policy()}
	review.Add(overLimit("%v", why)...)
	return review.Verdict()
}
