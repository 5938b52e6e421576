package engine

import "github.com/gantry-admission/gantry/pkg/finding"

const (
	// MaxValues is the most JSON values in an object. Decoded, a dense object
	// takes fifty times its bytes, so a caller should count before it decodes.
	MaxValues = 200_000
	// maxPathBytes bounds the keys that lead to a field. Every finding, origin
	// and error of a library below a long key would repeat it.
	maxPathBytes = 4096
)

// checkSize is all that is said of an object past a limit.
func (r *review) checkSize() (_ Verdict, past bool) {
	values, pathBytes := measure(r.Object)
	var j judgement
	switch {
	case r.Oversized || values > MaxValues:
		j.add(finding.New(finding.RequestLimit, specPath, "the %s has more than %d values; move large data into an image or a volume", r.kind(), MaxValues))
	case pathBytes > maxPathBytes:
		j.add(finding.New(finding.RequestLimit, specPath, "the keys that lead to a field of the %s take %d bytes, and the limit is %d; shorten them", r.kind(), pathBytes, maxPathBytes))
	default:
		return Verdict{}, false
	}
	return r.rule(j), true
}

// measure returns the number of values, and the length of the longest path.
func measure(value any) (values, pathBytes int) {
	values = 1
	add := func(step int, child any) {
		childValues, childPathBytes := measure(child)
		values += childValues
		pathBytes = max(pathBytes, step+childPathBytes)
	}
	switch value := value.(type) {
	case object:
		for key, child := range value {
			add(len(".")+len(key), child)
		}
	case []any:
		for _, child := range value {
			add(len("[]"), child)
		}
	}
	return values, pathBytes
}

// TurnAway is the verdict on a request that could not be read for want of memory.
func (e *Engine) TurnAway(why error) Verdict {
	r := &review{policy: e.Policy()}
	return r.rule(judgement{findings: []finding.Finding{finding.New(finding.RequestLimit, specPath, "%v", why)}})
}
