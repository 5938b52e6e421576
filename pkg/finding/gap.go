package finding

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Silence means that an object is sound. So a check that was not made is a finding too, of the rule preflight.unverified.

// Gap says why something is not known.
type Gap struct {
	Cause GapCause
	// What was not checked, and Why. Gaps with the same reason are reported together.
	What, Why string
	// StandsFor are the rules that the missing answer could have broken.
	StandsFor RuleSet
}

// GapCause is a kind of gap. Each is graver than the one before.
type GapCause int

// The causes.
const (
	NoGap GapCause = iota
	// Withheld is for what an install is set up to keep from Gantry, such as Secrets. That is no news to a requester.
	Withheld
	// NotAsked is for a question that was not put, as where there is no cluster.
	NotAsked
	// Absent is for nodes or objects that may still come.
	Absent
	// Unanswered is for a call that failed or took too long. It denies in the place
	// of the rules that it stands for only if the requester has cut the time short.
	Unanswered
	// Unfinished is for a check that a requester could keep from ending, by size or by
	// number. It denies in the place of the rules that it stands for, or those could be got past.
	Unfinished
)

// Or returns the graver of two gaps.
func (g Gap) Or(other Gap) Gap {
	if other.Cause != NoGap && other.Cause >= g.Cause {
		return other
	}
	return g
}

// IsSkipped reports a check that was left out, and not one that failed. Its finding has no path and no text.
func (g Gap) IsSkipped() bool { return g.Cause == NotAsked || g.Cause == Withheld }

// NotChecked returns the finding for a question that was not put.
func NotChecked(what string) Finding {
	return Finding{Rule: PreflightUnverified, Certainty: Unknown, Gap: Gap{Cause: NotAsked, What: Printable(what)}}
}

// NotAllowed returns the finding for a question that the install keeps Gantry from putting.
func NotAllowed(what string) Finding {
	f := NotChecked(what)
	f.Gap.Cause = Withheld
	return f
}

// Unverified returns the finding for a check that got no answer, in words of its own.
func Unverified(path *field.Path, format string, args ...any) Finding {
	f := New(PreflightUnverified, path, format, args...).AsUnknown()
	f.Gap.Cause = Unanswered
	return f
}

// CouldNotCheck returns the finding for some things that got no answer for one reason.
func CouldNotCheck(path *field.Path, why string, what ...string) Finding {
	f := Unverified(path, "could not check %s: %s", List(what), why)
	f.Gap.What, f.Gap.Why = what[0], why
	return f
}

// InPlaceOf returns a finding of a gap that also stands for some rules. It returns any other finding as it is.
func (f Finding) InPlaceOf(rules ...Rule) Finding {
	if f.Gap.Cause >= Unanswered {
		f.Gap.StandsFor = f.Gap.StandsFor.With(rules...)
	}
	return f
}

// AsUnfinished returns the finding of a gap as one whose cause is [Unfinished].
func (f Finding) AsUnfinished(rules ...Rule) Finding {
	f.Gap.Cause = Unfinished
	return f.InPlaceOf(rules...)
}

// RuleSet is some rules. It is a string so that findings can be compared.
type RuleSet string

// With returns the set with more rules.
func (s RuleSet) With(rules ...Rule) RuleSet {
	for _, rule := range rules {
		if member := string(rule) + " "; !strings.Contains(" "+string(s), " "+member) {
			s += RuleSet(member)
		}
	}
	return s
}

// Rules returns the members.
func (s RuleSet) Rules() (rules []Rule) {
	for id := range strings.FieldsSeq(string(s)) {
		rules = append(rules, Rule(id))
	}
	return rules
}
