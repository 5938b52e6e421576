package e2e

import (
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestRenderDryRun(t *testing.T) {
	u := env.User(t)
	stdout, stderr, code := u.Gantry(adaptive(t), "render", "--dry-run", "-")
	Equal(t, "exit code", 0, code)
	Equal(t, "args", Value(t, "[base, efa]"), Get(Object(t, stdout), "$trainer.args"))
	Equal(t, "table",
		"Policy: the ConfigMap gantry-system/gantry-policy Dry-run validation: demo RESOURCE STATUS MESSAGE TrainingRuntime/rt OK Job/demo-group-0-iter-1 OK TrainJob/demo-group-0-iter-1-workload OK",
		strings.Join(strings.Fields(stderr), " "))

	stdout, stderr, code = u.Gantry(adaptive(t, "spec.dependencies[0].spec.mlPolicy.numNodes: two"), "render", "--dry-run", "--platform", "gcp", "-")
	Equal(t, "exit code", 1, code)
	Contains(t, stdout, "- gib")
	Contains(t, strings.Join(strings.Fields(stderr), " "), "TrainingRuntime/rt INVALID spec.mlPolicy.numNodes")
}

func TestRenderDryRunSaysWhatNvcrectlPassesOver(t *testing.T) {
	u := env.User(t)
	Contains(t, gantry(t, u, 1, adaptive(t, "spec.orchestration: {}"), "render", "--dry-run", "-"), "[workflow.mixed-platforms]")
	Contains(t, gantry(t, u, 0, adaptive(t, harness.On("none")), "render", "--dry-run", "-"), "detected-platform: onprem", "[workflow.no-nodes]")

	// The name is taken in the Workflow's own namespace, and not in the context's.
	const taken = "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}"
	u.Creates(Object(t, taken)).OK()
	w := adaptive(t, "metadata.namespace: "+u.Namespace, "spec.dependencies[1]: "+taken)
	u.Namespace = ""
	Contains(t, gantry(t, u, 0, w, "render", "--dry-run", "-"), "ConfigMap/taken WARN", "[preflight.collision]")
}
