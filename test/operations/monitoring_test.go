package operations

import (
	"context"
	"regexp"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestAlertsAndTheDashboardUseOnlyMetricsThatExist(t *testing.T) {
	p := env.Launch(t, service(env), "--cert-source=self-signed", "--policy="+Root("examples", "policies", "vendor-exception.yaml")).Ready(t)
	NoError(t, env.WaitEnforcing(context.Background()))
	env.User(t).Tries(Workflow(t, harness.On("aws")))
	_, exposed := get(p.Metrics, "/metrics")
	objects, err := sandbox.Overlay("monitoring")
	NoError(t, err)
	names := regexp.MustCompile(`gantry_[a-z_]+`).FindAllString(YAML(t, objects), -1)
	Equal(t, "metrics are named", true, len(names) > 10)
	for _, name := range names {
		if name != "gantry_audit_findings" { // it appears with the audit's first finding, which test/e2e checks
			Contains(t, exposed, "\n"+name)
		}
	}
}
