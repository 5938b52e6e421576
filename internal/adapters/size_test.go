package adapters_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/adapters/workflow"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestEveryEntryPointRefusesAnObjectPastALimit(t *testing.T) {
	e := offline.Engine(t, offline.OnAWS(t), "")
	for name, value := range map[string]any{
		"too many values":  slices.Repeat([]any{true}, engine.MaxValues),
		"too many objects": slices.Repeat([]any{map[string]any{}}, 50_000),
		"a long key":       map[string]any{strings.Repeat("k", 5000): map[string]any{"containers": []any{map[string]any{"image": "a"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			req := workload.Request{Object: Workflow(t), Namespace: "team"}
			Set(req.Object, "spec.dependencies[0].x", value)
			want := []string{"request.limit spec"}

			Equal(t, "Validate", want, offline.Validate(t, e, req))
			_, verdict, err := e.Mutate(t.Context(), req)
			NoError(t, err)
			Equal(t, "Mutate", want, offline.Rulings(verdict))
			_, verdict, err = e.Admit(t.Context(), req, engine.NewManifest(req.Object, crd.Workflow()))
			NoError(t, err)
			Equal(t, "Admit", want, offline.Rulings(verdict))
			rendering, err := workflow.Render(t.Context(), e, req, workflow.RenderOptions{})
			NoError(t, err)
			Equal(t, "Render", want, offline.Rulings(rendering.Verdict))
		})
	}
}
