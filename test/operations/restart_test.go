package operations

import (
	"context"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// This test has a control plane of its own, since it starts with no CRD and restarts the API server.
func TestCRDsThatArriveLaterAndAnAPIServerRestart(t *testing.T) {
	e, err := harness.Start(nil, "default")
	t.Cleanup(func() { NoError(t, e.Close()) })
	NoError(t, err)
	p := e.Launch(t, service(e), "--cert-source=self-signed", "--audit", "--catalog-status").Ready(t)
	_, err = envtest.InstallCRDs(e.Config, envtest.CRDInstallOptions{CRDs: harness.StandIns()})
	NoError(t, err)
	NoError(t, e.WaitEnforcing(context.Background()))

	u := e.User(t)
	u.Tries(Workflow(t, harness.On("aws"))).Has()
	u.Creates(Template(t)).Has()
	u.Creates(Engram(t)).Has()
	harness.Eventually(t, "the status is written", func() bool { return Get(u.Reads(Template(t)).Object, "status.usageCount") == int64(1) })

	goroutines := p.Metric(t, "go_goroutines")
	server := e.Env.ControlPlane.GetAPIServer()
	NoError(t, server.Stop())
	NoError(t, server.Start())
	harness.Eventually(t, "the API server takes writes", func() bool {
		return e.AddPool(context.Background(), sandbox.Pool{Name: "later", Platform: "aws", Architecture: "h100", Nodes: 1, GPUs: 8}) == nil
	})
	harness.Eventually(t, "the new node is counted", func() bool {
		answer := u.Tries(Workflow(t, "spec.orchestration.target.nodeNames: [aws-0, later-0]", "$trainer.numNodes: 2"))
		return answer.Err == nil && len(answer.Warnings) == 0
	})
	p.Ready(t)
	harness.Eventually(t, "no goroutine is left behind", func() bool { return p.Metric(t, "go_goroutines") <= goroutines+connectionGoroutines })
}
