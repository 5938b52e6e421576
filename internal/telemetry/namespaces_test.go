package telemetry

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestNamespacesHaveABoundedNumberOfSeries(t *testing.T) {
	labels := sets.New[string]()
	for i := range 3 * maxPairs {
		labels.Insert(NamespaceLabel(fmt.Sprint("team-", i), "fit.gpus"))
	}
	Equal(t, "the labels", maxPairs+1, labels.Len())
	Equal(t, "an early one and a late one", "team-0 (other)", NamespaceLabel("team-0", "fit.gpus")+" "+NamespaceLabel("team-0", "fit.quota"))
}
