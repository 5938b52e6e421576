package operations

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestAlertsAndTheDashboardUseOnlyMetricsThatExist(t *testing.T) {
	p := env.Launch(t, service(env), "--cert-source=self-signed", "--policy="+Root("examples", "policies", "vendor-exception.yaml")).Ready(t)
	NoError(t, env.WaitEnforcing(context.Background()))
	env.User(t).Creates(Workflow(t, harness.On("aws"), "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 16"))
	_, exposed := get(p.Metrics, "/metrics")
	objects, err := sandbox.Overlay("monitoring")
	NoError(t, err)
	names := regexp.MustCompile(`gantry_[a-z_]+`).FindAllString(YAML(t, objects), -1)
	Equal(t, "metrics are named", true, len(names) > 10)
	for _, name := range names {
		if !strings.HasPrefix(name, "gantry_audit_") { // those appear with the audit's first finding, which test/e2e checks
			Contains(t, exposed, "\n"+name)
		}
	}
}

// prometheusOperator is fetched only for its CRDs.
const prometheusOperator = "github.com/prometheus-operator/prometheus-operator@v0.94.1"

func TestThePrometheusOperatorsCRDsTakeTheMonitorAndTheAlerts(t *testing.T) {
	u := operator(t, env)
	crds := filepath.Join(harness.ModuleDir(t.TempDir(), prometheusOperator), "example", "prometheus-operator-crd")
	for _, plural := range []string{"servicemonitors", "prometheusrules"} {
		u.MustKubectl(nil, "apply", "--server-side", "-f", filepath.Join(crds, "monitoring.coreos.com_"+plural+".yaml"))
		u.MustKubectl(nil, "wait", "--for=condition=Established", "crd/"+plural+".monitoring.coreos.com")
	}
	u.MustKubectl(nil, "apply", "--server-side", "--dry-run=server", "--validate=strict", "--kustomize", Root("config", "monitoring"))

	chart, err := helm(t, "--set", "serviceMonitor.enabled=true,serviceMonitor.labels.release=prometheus")
	NoError(t, err)
	objects := byName(t, chart)
	u.MustKubectl(objects["ServiceMonitor/gantry"], "apply", "--server-side", "--validate=strict", "-f", "-")
	monitor := Object(t, u.MustKubectl(nil, "get", "servicemonitors", "--selector=release=prometheus", "--output=jsonpath={.items[0].spec}"))

	// The operator scrapes the port of that name, on each Service with those labels.
	service := Object(t, objects["Service/gantry"])
	Contains(t, YAML(t, Get(service, "metadata.labels")), YAML(t, Get(monitor, "selector.matchLabels")))
	Contains(t, YAML(t, Get(service, "spec.ports")), fmt.Sprintln("name:", Get(monitor, "endpoints[0].port")))
}
