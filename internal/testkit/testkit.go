// Package testkit builds the inputs of tests, and shortens their results.
package testkit

import (
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// T is the part of testing.T that a property test's T has too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Errorf(format string, args ...any)
}

// Places returns "rule path" for each finding, sorted, with " (advisory)" where it only warns.
func Places(found []finding.Finding) []string {
	var places []string
	for _, f := range finding.Sorted(found) {
		place := string(f.Rule) + " " + fieldpath.WithAlias(f.Path)
		if !f.MayDeny() {
			place += " (advisory)"
		}
		places = append(places, place)
	}
	return places
}

// Heard returns a finding as a client has heard it, for [Places].
func Heard(rule finding.Rule, path, message string, denies bool) finding.Finding {
	return finding.Finding{Rule: rule, Path: path, Problem: message}.UnknownIf(!denies)
}

// Equal fails the test with a diff. Empty and nil lists and maps are equal.
func Equal(t T, what string, want, got any) {
	t.Helper()
	if reflect.DeepEqual(want, got) {
		return // cmp takes exponential time on deeply nested lists
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// Contains fails the test unless text has every part.
func Contains(t T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%s", part, text)
		}
	}
}

// NoError ends the test on an error.
func NoError(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Outcomes returns "certainty: rule path" for each finding, sorted. A check that was left out is "not checked: what".
func Outcomes(found []finding.Finding) (outcomes []string) {
	certainties := map[finding.Certainty]string{finding.Never: "never", finding.NotNow: "not now", finding.Unknown: "unknown"}
	for _, f := range finding.Sorted(found) {
		if f.Gap.IsSkipped() {
			outcomes = append(outcomes, "not checked: "+f.Gap.What)
		} else {
			outcomes = append(outcomes, certainties[f.Certainty]+": "+string(f.Rule)+" "+f.Path)
		}
	}
	return outcomes
}
