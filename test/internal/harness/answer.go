package harness

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Answer is the API server's answer to a write.
type Answer struct {
	Object   map[string]any
	Warnings []string
	Err      error

	t testkit.T
}

var findingForm = regexp.MustCompile(`^(\S+): (.*) \[([a-z]+\.[a-z-]+)\]$`)

// Findings returns the denials and the warnings, which are marked advisory.
func (a *Answer) Findings() (found []finding.Finding) {
	var status apierrors.APIStatus
	if errors.As(a.Err, &status) && apierrors.IsForbidden(a.Err) && status.Status().Details != nil {
		for _, cause := range status.Status().Details.Causes {
			found = append(found, testkit.Heard(finding.Rule(cause.Type), cause.Field, cause.Message, true))
		}
	}
	for _, warning := range a.Warnings {
		if parts := findingForm.FindStringSubmatch(warning); parts != nil {
			found = append(found, testkit.Heard(finding.Rule(parts[3]), parts[1], parts[2], false))
		}
	}
	return found
}

// Has checks the exact findings, as "rule path" for a denial and "rule path
// (advisory)" for a warning. With no denial among them the write must succeed.
func (a *Answer) Has(places ...string) *Answer {
	a.t.Helper()
	got := testkit.Places(a.Findings())
	denied := slices.ContainsFunc(places, func(place string) bool { return !strings.HasSuffix(place, "(advisory)") })
	if !slices.Equal(slices.Sorted(slices.Values(places)), slices.Sorted(slices.Values(got))) || denied != (a.Err != nil) {
		a.t.Fatalf("want %q\n got %q\n%s", places, got, a)
	}
	return a
}

// OK checks that the write succeeded, whatever its warnings.
func (a *Answer) OK() *Answer {
	a.t.Helper()
	testkit.NoError(a.t, a.Err)
	return a
}

// Says checks the text of the error and the warnings.
func (a *Answer) Says(parts ...string) *Answer {
	a.t.Helper()
	testkit.Contains(a.t, a.String(), parts...)
	return a
}

// Is checks a field of the object against YAML.
func (a *Answer) Is(path, want string) *Answer {
	a.t.Helper()
	testkit.Equal(a.t, path, testkit.Value(a.t, want), testkit.Get(a.Object, path))
	return a
}

func (a *Answer) String() string {
	return fmt.Sprintf("error: %v\nwarnings: %s", a.Err, strings.Join(a.Warnings, "\n"))
}
