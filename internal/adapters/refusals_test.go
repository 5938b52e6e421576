package adapters_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/engine"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestACRDsRefusalIsReportedByTheRuleThatSpeaksForItsField(t *testing.T) {
	for name, c := range map[string]struct {
		object map[string]any
		want   string
	}{
		"any field of a Workflow":  {object: Workflow(t, "spec.orchestration.placement: Nowhere"), want: "workflow.resolved spec.orchestration.placement"},
		"the mode of an instance":  {object: Engram(t, "spec.mode: cron"), want: "instance.mode spec.mode"},
		"any field of an instance": {object: Engram(t, "kind: Impulse"), want: "instance.config spec.storyRef"},
	} {
		t.Run(name, func(t *testing.T) {
			on := offline.OnAWS(t)
			schema := on.Schema((&unstructured.Unstructured{Object: c.object}).GroupVersionKind())
			_, verdict, err := offline.Engine(t, on, "").Admit(t.Context(), workload.Request{Namespace: "team"}, engine.NewManifest(c.object, schema))
			NoError(t, err)
			Contains(t, fmt.Sprint(offline.Rulings(verdict)), c.want)
		})
	}
}
