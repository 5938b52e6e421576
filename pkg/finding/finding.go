// Package finding is how every Gantry rule reports a fault: the rule, the field, the
// problem, the fix, and how certain it is. A finding never says what happens to a
// request. The policy decides that.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Finding is one fault in one field.
type Finding struct {
	Rule Rule `json:"rule"`
	// Path is a field path such as spec.supportedModes[1].
	Path string `json:"path"`
	// Problem says what is wrong, and Fix what to do about it. A refusal in the API server's words may have no fix.
	Problem string `json:"-"`
	Fix     string `json:"-"`
	// Notes are what later stages have added, each in parentheses, such as the override that set the field.
	Notes     string    `json:"-"`
	Certainty Certainty `json:"-"`
	// Gap is set for a finding that stands for a check which was not made.
	Gap Gap `json:"-"`
	// Latent marks a fault in something that the object could become, but is not today. It is reported only if it denies.
	Latent bool `json:"-"`
	// ResolvedPath is the field in the object as it will run, where overrides make that differ from the manifest.
	ResolvedPath string `json:"-"`
}

// Certainty is how sure it is that a fault stops the object.
type Certainty int

// The certainties.
const (
	// Never means that the object, as it is, can never pass. It rests only on facts that were read.
	Never Certainty = iota
	// NotNow means that the object cannot pass until something else ends or comes back.
	NotNow
	// Unknown means that the object may pass all the same, as where that depends on the release of a controller.
	Unknown
)

// MaxPerRule is where a rule may stop reporting. A rule with fewer findings has reported them all.
const MaxPerRule = 100

// New returns a finding of certainty [Never]. Write its text as "problem; fix", and pass
// the user's own words through [Quote]. The problem and the fix are both [Printable].
func New(rule Rule, path *field.Path, format string, args ...any) Finding {
	problem, fix := cutFix(fmt.Sprintf(format, args...))
	return Finding{Rule: rule, Path: Printable(path.String()), Problem: Printable(problem), Fix: Printable(fix)}
}

// cutFix cuts a text at its last semicolon that is not within quotes or parentheses.
func cutFix(text string) (problem, fix string) {
	problem = text
	depth, isQuoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isQuoted && c == '\\':
			i++
		case c == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth <= 0 && strings.HasPrefix(text[i:], "; "):
			problem, fix = text[:i], text[i+len("; "):]
		}
	}
	return problem, fix
}

// AsNotNow returns the finding with the certainty [NotNow].
func (f Finding) AsNotNow() Finding {
	f.Certainty = NotNow
	return f
}

// AsUnknown returns the finding with the certainty [Unknown].
func (f Finding) AsUnknown() Finding { return f.UnknownIf(true) }

// UnknownIf returns the finding with the certainty [Unknown] if there is a doubt, and otherwise as it is.
func (f Finding) UnknownIf(isInDoubt bool) Finding {
	if isInDoubt {
		f.Certainty = Unknown
	}
	return f
}

// MayDeny is false for a finding that no policy can make more than a warning.
// A policy may choose to deny what could not be checked, but not a fault that is in doubt.
func (f Finding) MayDeny() bool { return f.Certainty != Unknown || f.Gap.Cause != NoGap }

// WithNote returns the finding with one more note.
func (f Finding) WithNote(format string, args ...any) Finding {
	f.Notes += " (" + Printable(fmt.Sprintf(format, args...)) + ")"
	return f
}

// Redacted returns the finding with each of its texts passed through a function that hides secret values.
func (f Finding) Redacted(hide func(string) string) Finding {
	for _, text := range []*string{&f.Problem, &f.Fix, &f.Notes, &f.Gap.Why} {
		if *text != "" {
			*text = hide(*text)
		}
	}
	return f
}

// Message returns the form "problem; fix (note)".
func (f Finding) Message() string {
	if f.Fix == "" {
		return f.Problem + f.Notes
	}
	return f.Problem + "; " + f.Fix + f.Notes
}

// String returns the form "path: message [rule]".
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s [%s]", f.Path, f.Message(), f.Rule)
}

// Sorted returns the findings without repeats, ordered by path, rule and
// message. List indexes sort as numbers.
func Sorted(findings []Finding) []Finding {
	sorted := slices.Clone(findings)
	slices.SortStableFunc(sorted, Compare)
	return slices.Compact(sorted)
}

// Compare orders findings as [Sorted] does.
func Compare(a, b Finding) int {
	return cmp.Or(
		comparePaths(a.Path, b.Path), cmp.Compare(a.Rule, b.Rule),
		cmp.Compare(a.Problem, b.Problem), cmp.Compare(a.Fix, b.Fix), cmp.Compare(a.Notes, b.Notes),
	)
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
