package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/gantry-admission/gantry/internal/policy"
	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestAnExceptionThatIsAboutToLapseIsPointedOut(t *testing.T) {
	ends := time.Date(2027, 2, 1, 0, 0, 0, 0, time.UTC)
	for days, want := range map[int]string{15: "2027-01-31 vendor", 9: "2027-01-31 (lapses in 9d) vendor", 0: "2027-01-31 (lapsed) vendor"} {
		var out strings.Builder
		printExceptions(&out, []policy.Exception{{Expires: "2027-01-31", Ends: ends, Reason: "vendor"}}, ends.AddDate(0, 0, -days))
		testkit.Contains(t, strings.Join(strings.Fields(out.String()), " "), want)
	}
}
