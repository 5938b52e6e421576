// Package upstream tests Gantry on other projects' own CRDs, samples and
// templates, where those lie beside the checkout.
package upstream

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

var env *harness.Env

func TestMain(m *testing.M) {
	if !HasUpstream() {
		os.Exit(m.Run()) // each test says that it is skipped
	}
	os.Exit(harness.Main(m, &env, harness.WithCRDs(nil, Root("..", "shared", "upstream", "crds", "*.yaml")), nil))
}

// checkAgrees compares `gantry check`, given the same CRDs, with the webhook's answer.
func checkAgrees(t *testing.T, u *harness.User, file string, answer *harness.Answer, args ...string) {
	t.Helper()
	u.CheckAgrees(file, Object(t, File(t, file)), answer, append(args, "--crds", Root("..", "shared", "upstream", "crds"))...)
}

func TestThePublishedCatalog(t *testing.T) {
	templates := Upstream(t, "catalog/templates/*.yaml")
	u := env.User(t)
	for _, file := range templates {
		answer := u.Creates(Object(t, File(t, file)))
		answer.Has()
		checkAgrees(t, u, file, answer)
	}
	for _, file := range Upstream(t, "catalog/instances/*.yaml") {
		answer := u.Tries(Object(t, File(t, file)))
		checkAgrees(t, u, file, answer, templates...)
		switch strings.TrimSuffix(filepath.Base(file), ".yaml") {
		case "github-webhook-impulse-1":
			Equal(t, "the CRD refuses it", true, apierrors.IsInvalid(answer.Err))
		case "website-3":
			answer.Has("instance.secrets spec.secrets.openai")
		case "website-4":
			answer.Has("instance.secrets spec.secrets.livekitWebhook")
		default:
			answer.Has()
		}
	}
}

func TestTheRenderCases(t *testing.T) {
	cases := Upstream(t, "workflow/cases/*")
	u := env.User(t)
	u.Namespace = "default" // some cases name it
	for _, dir := range cases {
		NoError(t, u.DeleteAllOf(context.Background(), &corev1.Node{}))
		nodes, workflow := filepath.Join(dir, "nodes.yaml"), filepath.Join(dir, "workflow.yaml")
		for _, node := range Get(Object(t, File(t, nodes)), "items").([]any) {
			u.Creates(node.(map[string]any)).OK()
		}
		checkAgrees(t, u, workflow, u.Tries(Object(t, File(t, workflow))), "--nodes-file", nodes)
	}
}

func TestTheSamples(t *testing.T) {
	samples := Upstream(t, "workflow/samples/*.yaml")
	u := env.User(t)
	u.MustKubectl(nil, "delete", "nodes", "--all")
	nodes, err := sandbox.Pool{Name: "gb300", Platform: "aws", Architecture: "gb300", Nodes: 8, GPUs: 4}.Build()
	NoError(t, err)
	for _, node := range nodes {
		node.Labels["nodeGroup"], node.Labels["nvidia.com/gpu.clique"] = "customer-gpu", "a"
		NoError(t, u.Create(context.Background(), node))
	}
	runtime := Get(Workflow(t), "spec.dependencies[0]").(map[string]any)
	u.Creates(Edit(t, runtime, "kind: ClusterTrainingRuntime", "metadata.name: nccl-test-runtime")).OK()

	snapshot := Write(t, u.NodesFile())
	for _, file := range samples {
		checkAgrees(t, u, file, u.Tries(Object(t, File(t, file))), "--nodes-file", snapshot)
		u.MustKubectl(nil, "apply", "-f", file)
		Equal(t, "diff", "", u.MustKubectl(nil, "diff", "-f", file))
	}
	nemotron := Object(t, File(t, Upstream(t, "workflow/samples/workflow-nemotron-6-aws.yaml")[0]))
	stored := u.Reads(nemotron).Is("$trainer.numNodes", "8").Object
	Equal(t, "dependencies", 4, len(Get(stored, "spec.dependencies").([]any)))
	env.User(t).Tries(nemotron).Has(
		"preflight.reference spec.dependencies[0].spec.storageClassName (advisory)",
		"preflight.reference spec.overrides[0].dependencies[0].spec.spec.devices.requests[0].exactly.deviceClassName (advisory)",
	)
}
