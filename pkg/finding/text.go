package finding

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	maxTextBytes  = 1024
	maxQuoteBytes = 120
	maxListed     = 5
)

// Flux reads these phrases as "this object must be recreated" and, with force
// on, deletes the live object.
var (
	isImmutable    = regexp.MustCompile(`(?i)is\simmutable`)
	immutableField = regexp.MustCompile(`(?i)immutable\sfield`)
)

// Printable makes text safe for a denial, a warning header, a log or a
// terminal: one line of bounded length, with control characters escaped and
// without the phrases that make Flux delete an object.
func Printable(text string) string {
	var b strings.Builder
	b.Grow(min(len(text), maxTextBytes))
	for _, r := range clip(text, maxTextBytes) {
		if strconv.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	text = b.String()
	if !strings.Contains(strings.ToLower(text), "immutable") {
		return text
	}
	text = isImmutable.ReplaceAllLiteralString(text, "cannot change")
	return immutableField.ReplaceAllLiteralString(text, "fixed field")
}

// Quote returns a user's text in double quotes, escaped and cut to a length
// that leaves room for the rest of a message.
func Quote(text string) string {
	return strconv.Quote(clip(text, maxQuoteBytes))
}

// List quotes the first few names and counts the rest.
func List(names []string) string {
	quoted := make([]string, min(len(names), maxListed))
	for i := range quoted {
		quoted[i] = Quote(names[i])
	}
	if rest := len(names) - len(quoted); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), rest)
	}
	return strings.Join(quoted, ", ")
}

// Hint returns `did you mean "x"?` where word looks like a misspelling of one
// of the candidates, and otherwise the given advice.
func Hint(word string, candidates []string, otherwise string) string {
	if meant := Nearest(word, candidates); meant != "" {
		return "did you mean " + Quote(meant) + "?"
	}
	return otherwise
}

// Nearest returns the candidate that word looks like a misspelling of, or "".
func Nearest(word string, candidates []string) string {
	if len(word) > maxQuoteBytes {
		return ""
	}
	// Letter case is free, and one slip is allowed for about every four letters.
	best, least := "", min(3, (len(word)+1)/4)
	for _, candidate := range candidates {
		if candidate == word || max(len(candidate)-len(word), len(word)-len(candidate)) > least {
			continue
		}
		d := slips(strings.ToLower(word), strings.ToLower(candidate))
		if d < least || d == least && (best == "" || candidate < best) {
			best, least = candidate, d
		}
	}
	return best
}

// slips is the edit distance, with two swapped letters counted as one.
func slips(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b)))) {
		return 1
	}
	return d
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "..."
}

// Plural returns a text such as "1 node" or "2 nodes".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Counted lists some names, each with its count, the most frequent first.
func Counted(counts map[string]int) string {
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, counts[name])
	}
	return strings.Join(names, ", ")
}
