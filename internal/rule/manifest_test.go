package rule

import (
	"testing"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestThePrintedManifestIsTheObjectThatIsTested(t *testing.T) {
	for id, e := range Examples() {
		testkit.Equal(t, string(id), e.Object(e.Fails), testkit.Object(t, manifestOf(e.Object(e.Fails))))
	}
}
