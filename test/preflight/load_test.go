package preflight

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestABurstIsAdmittedAndVerified(t *testing.T) {
	u := user(t)
	answers := make([]*harness.Answer, 200)
	var clients errgroup.Group
	clients.SetLimit(50)
	for i := range answers {
		w := workflow(t, fmt.Sprint("metadata.name: burst-", i), "spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")
		clients.Go(func() error {
			answers[i] = u.Creates(w)
			return nil
		})
	}
	NoError(t, clients.Wait())
	for _, answer := range answers {
		answer.Has()
	}
	Contains(t, u.MustKubectl(nil, "get", "--raw", "/metrics"), `apiserver_flowcontrol_dispatched_requests_total{flow_schema="gantry",priority_level="gantry"}`)
}

// A GitOps tool sends each object as a dry-run first.
func TestTheSameWorkflowTwiceSharesItsDryRuns(t *testing.T) {
	u, before := user(t), harness.Metric(t, "gantry_dry_runs_total", "shared")
	harness.Eventually(t, "a dry-run is shared", func() bool {
		u.Tries(workflow(t)).Has()
		return harness.Metric(t, "gantry_dry_runs_total", "shared") > before
	})
}
