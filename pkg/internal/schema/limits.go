package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// The limits are listed in docs/catalog.md. The largest published schema has
// 5 KB and 65 nodes.
const (
	maxBytes         = 256 << 10
	maxDepth         = 64
	maxValues        = 20_000
	maxNodes         = 2_000
	maxExpandedNodes = 20_000
	maxExpandedDepth = 128
	maxPatternBytes  = 8 << 10
	maxPatternSteps  = 50_000
	maxNumberLength  = 40
	maxWork          = 2_000_000
	maxReported      = finding.MaxPerRule
)

var countKeywords = sets.New("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains")

// digest stands for a schema's content in a cache.
type digest [sha256.Size]byte

var contents = sync.Pool{New: func() any { return new([]byte) }}

// measure returns the digest of a schema under a label, or names the first limit that it is past.
func measure(schema map[string]any, label string) (_ digest, problem string) {
	buffer := contents.Get().(*[]byte)
	defer contents.Put(buffer)
	t := tally{isSchema: true, content: (*buffer)[:0]}
	t.note('#', label)
	problem = t.add("", schema, 0)
	*buffer = t.content
	return sha256.Sum256(t.content), problem
}

// tally measures a JSON value and stops at the first limit that it passes.
// It goes by key and not by position, because a $ref can point anywhere.
type tally struct {
	isSchema                                  bool
	bytes, values, patternBytes, patternSteps int
	// content is different for any two schemas.
	content []byte
}

// note appends a tagged piece of text to the content, such that no two values give the same.
func (t *tally) note(tag byte, text string) {
	if t.isSchema {
		t.content = append(binary.AppendUvarint(append(t.content, tag), uint64(len(text))), text...)
	}
}

func (t *tally) add(key string, value any, depth int) (problem string) {
	t.bytes, t.values = t.bytes+len(key)+len(`"":,`), t.values+1
	if text, ok := value.(string); ok {
		t.bytes += len(text)
	}
	switch {
	case depth > maxDepth:
		return fmt.Sprintf("is nested deeper than the limit of %d levels; flatten it", maxDepth)
	case t.bytes > maxBytes || t.values > maxValues:
		return fmt.Sprintf("is larger than the limit of %d KiB or %d values; make it smaller", maxBytes>>10, maxValues)
	}
	t.note(':', key)
	switch v := value.(type) {
	case map[string]any:
		t.note('{', strconv.Itoa(len(v)))
		names := make([]string, 0, len(v))
		for name := range v {
			names = append(names, name)
		}
		slices.Sort(names)
		for _, name := range names {
			if key == "patternProperties" {
				problem = t.addPattern(name)
			}
			if problem == "" {
				problem = t.add(name, v[name], depth+1)
			}
			if problem != "" {
				return problem
			}
		}
	case []any:
		t.note('[', strconv.Itoa(len(v)))
		for _, item := range v {
			if problem := t.add("", item, depth+1); problem != "" {
				return problem
			}
		}
	case string:
		t.note('"', v)
		if key == "pattern" {
			return t.addPattern(v)
		}
	default:
		t.note('=', fmt.Sprint(v))
		return t.checkScalar(key, v)
	}
	return ""
}

func (t *tally) checkScalar(key string, value any) string {
	switch v := value.(type) {
	case json.Number:
		n, err := v.Float64()
		if _, exponent, _ := strings.Cut(strings.ToLower(v.String()), "e"); err != nil || len(v) > maxNumberLength || len(exponent) > len("+308") {
			n = math.Inf(1)
		}
		return t.checkNumber(key, n)
	case float64:
		return t.checkNumber(key, v)
	case int64:
		return t.checkNumber(key, float64(v))
	}
	return ""
}

func (t *tally) checkNumber(key string, n float64) string {
	switch {
	case math.IsInf(n, 0) || math.IsNaN(n):
		return "has a number past the limit of a 64-bit float; use fewer digits or a smaller exponent"
	case t.isSchema && countKeywords.Has(key) && n > 1<<53:
		return fmt.Sprintf("has a %s past the limit of 2^53; leave it out to allow any", key)
	}
	return ""
}

func (t *tally) addPattern(pattern string) string {
	if !t.isSchema {
		return ""
	}
	t.patternBytes += len(pattern)
	if t.patternBytes <= maxPatternBytes {
		t.patternSteps += patternSteps(pattern)
	}
	if t.patternBytes > maxPatternBytes || t.patternSteps > maxPatternSteps {
		return fmt.Sprintf("has patterns past the limit of %d KiB, or %d steps with repeats expanded; simplify them", maxPatternBytes>>10, maxPatternSteps)
	}
	return ""
}

// patternSteps estimates the length of a pattern's program, without building it.
func patternSteps(pattern string) int {
	var steps func(*syntax.Regexp) int
	steps = func(re *syntax.Regexp) int {
		n := 1
		if re.Op == syntax.OpLiteral {
			n = len(re.Rune)
		}
		for _, sub := range re.Sub {
			n += steps(sub)
		}
		if re.Op == syntax.OpRepeat {
			n *= max(1, re.Min, re.Max)
		}
		return n
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0 // compiling reports it
	}
	return steps(parsed)
}
