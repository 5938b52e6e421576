package finding_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

func TestATextIsCutIntoItsProblemAndItsFix(t *testing.T) {
	for text, want := range map[string][2]string{
		"is 9; use 8":                        {"is 9", "use 8"},
		"is refused":                         {"is refused", ""},
		"a is full; b is full; ask for less": {"a is full; b is full", "ask for less"},
		`is unknown; use "a\"; b"`:           {"is unknown", `use "a\"; b"`},
		"is down; wait (or drain; cordon)":   {"is down", "wait (or drain; cordon)"},
	} {
		f := finding.New(finding.FitGPUs, field.NewPath("spec"), "%s", text)
		Equal(t, text, want, [2]string{f.Problem, f.Fix})
		Equal(t, "the message with a note", text+" (a note)", f.WithNote("a note").Message())
	}
}

func TestAFaultThatIsInDoubtNeverDenies(t *testing.T) {
	path := field.NewPath("spec")
	fault := finding.New(finding.FitGPUs, path, "is 9; use 8")
	Equal(t, "a certain fault", true, fault.MayDeny())
	Equal(t, "one of the present", true, fault.AsNotNow().MayDeny())
	Equal(t, "one in doubt", false, fault.AsUnknown().MayDeny())
	Equal(t, "a gap, which a policy may choose to deny", true, finding.CouldNotCheck(path, "no time", "Pod/a").MayDeny())
}
