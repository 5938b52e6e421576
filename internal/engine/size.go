package engine

import (
	"github.com/gantry-admission/gantry/pkg/finding"
)

// MaxValues is the most JSON values in an object. Decoded, a dense object takes
// fifty times its bytes, so a caller need not decode what comes after that many.
const MaxValues = 200_000

// checkSize is all that is said of an object past the limit, since some of it may be missing.
func (r *review) checkSize() (_ Verdict, past bool) {
	if countValues(r.Object) <= MaxValues {
		return Verdict{}, false
	}
	return r.rule(judgement{findings: []finding.Finding{finding.New(finding.RequestLimit, specPath,
		"the %s has more than %d values; move large data into an image or a volume", r.kind(), MaxValues)}}), true
}

func countValues(value any) int {
	count := 1
	switch value := value.(type) {
	case object:
		for _, child := range value {
			count += countValues(child)
		}
	case []any:
		for _, child := range value {
			count += countValues(child)
		}
	}
	return count
}
