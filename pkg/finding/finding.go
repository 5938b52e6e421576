// Package finding is how every Gantry rule reports a fault: the rule, the field
// and a message that says what is wrong and how to fix it.
package finding

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Finding is one fault in one field.
type Finding struct {
	Rule Rule `json:"rule"`
	// Path is a field path such as spec.supportedModes[1].
	Path    string `json:"path"`
	Message string `json:"message"`
	// Advisory marks a finding that at most warns, even where its rule denies.
	Advisory bool `json:"advisory,omitempty"`
	// Unmendable marks a fault that no other object could mend. A [DenyOrdered] rule then denies GitOps accounts too.
	Unmendable bool `json:"-"`
}

// MaxPerRule is where a rule may stop reporting. A rule with fewer findings has reported them all.
const MaxPerRule = 100

// New returns a finding whose text is [Printable]. Pass the user's own words
// through [Quote].
func New(rule Rule, path *field.Path, format string, args ...any) Finding {
	return Finding{Rule: rule, Path: Printable(path.String()), Message: Printable(fmt.Sprintf(format, args...))}
}

// AsAdvisory returns the finding as one that at most warns.
func (f Finding) AsAdvisory() Finding {
	f.Advisory = true
	return f
}

// String returns the form "path: message [rule]".
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s [%s]", f.Path, f.Message, f.Rule)
}

// Sorted returns the findings without repeats, ordered by path, rule and
// message. List indexes sort as numbers.
func Sorted(findings []Finding) []Finding {
	sorted := slices.Clone(findings)
	slices.SortFunc(sorted, func(a, b Finding) int {
		return cmp.Or(comparePaths(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(sorted)
}

func comparePaths(a, b string) int {
	shared := 0
	for shared < len(a) && shared < len(b) && a[shared] == b[shared] {
		shared++
	}
	// Where two numbers part, the one with more digits left is the larger.
	return cmp.Or(cmp.Compare(leadingDigits(a[shared:]), leadingDigits(b[shared:])), cmp.Compare(a, b))
}

func leadingDigits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
