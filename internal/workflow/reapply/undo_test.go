package reapply

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/object/crd"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

func TestUndoTakesBackExactlyWhatOverlayWrote(t *testing.T) {
	for name, c := range map[string]struct {
		base     []string
		override string
		changed  []string
	}{
		"a value that is set":     {override: "orchestration: {iterations: 3}", changed: []string{"/orchestration/iterations"}},
		"an object that is added": {override: "orchestration: {diagnose: {}}", changed: []string{"/orchestration/diagnose"}},
		"a list that grows": {
			override: "dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]", changed: []string{"/dependencies"},
		},
		"a key with a slash that is deleted": {
			base:     []string{`$job.thresholds: {a/b: "1", c: "2"}`},
			override: "jobTemplate: {spec: {thresholds: {a/b: null}}}", changed: []string{"/jobTemplate/spec/thresholds/a~1b"},
		},
		"a quantity that is only respelled": {
			base:     []string{"$trainer.resourcesPerNode.limits.memory: 1024Mi"},
			override: Trainer("{resourcesPerNode: {limits: {memory: 1Gi}}}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			written := Workflow(t, append(c.base, "spec.overrides: [{when: {}, "+c.override+"}]")...)
			crd.Workflow().Default(written)
			parsed, _ := resolve.Parse(written, nil)
			result, _ := parsed.Resolve(fleet.Facts{})

			stored := runtime.DeepCopyJSON(written)
			changed := Overlay(stored["spec"].(map[string]any), result)
			Equal(t, "the changed paths", c.changed, changed)

			Undo(stored, &Record{Changed: changed}, newManifest(written), crd.Workflow())
			Equal(t, "the Workflow", Edit(t, written, "spec.overrides: ~"), stored)
		})
	}
}

func TestAnotherManagersFieldIsLiftedAndPutBack(t *testing.T) {
	claim := claiming("second", "Apply", "f:orchestration: {f:execution: {f:maxConcurrent: {}}}")
	request, without := Workflow(t, claim, "spec.orchestration.execution.maxConcurrent: 2"), Workflow(t, claim)
	crd.Workflow().Default(request)
	crd.Workflow().Default(without)
	manifest, workflow := newManifest(Workflow(t)), runtime.DeepCopyJSON(request)

	foreign := FindForeign(request, manifest, crd.Workflow())
	foreign.Lift(workflow, manifest, crd.Workflow())
	Equal(t, "after lifting", without, workflow)
	foreign.PutBack(workflow, crd.Workflow())
	Equal(t, "after putting back", request, workflow)
}
