package workflow_test

import (
	"context"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// recording is a cluster of files that notes the kind of each dry-run.
type recording struct {
	*cluster.Offline
	sent []string
}

func (r *recording) DryRun(ctx context.Context, object *unstructured.Unstructured) ([]string, error) {
	r.sent = append(r.sent, object.GetKind())
	return r.Offline.DryRun(ctx, object)
}

func TestWhatIsOutOfScopeIsNeverSent(t *testing.T) {
	manifest := Workflow(t,
		"spec.dependencies[1]: {apiVersion: v1, kind: Secret, metadata: {name: a}}",
		"spec.dependencies[2]: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: other}}")
	for policyText, want := range map[string][]string{
		"":                               {"Job", "TrainJob", "TrainingRuntime"},
		"rules: {preflight.scope: warn}": {"Job", "TrainJob", "TrainingRuntime"},
		"preflight: {kinds: [Secret]}":   {"Job", "Secret", "TrainJob", "TrainingRuntime"},
	} {
		on := &recording{Offline: offline.OnAWS(t)}
		offline.Validate(t, offline.Engine(t, on, policyText), workload.Request{Object: manifest})
		Equal(t, "sent under "+policyText, want, slices.Sorted(slices.Values(on.sent)))
	}
}
