package operations

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/gantry-admission/gantry/internal/manifest"
	"github.com/gantry-admission/gantry/internal/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func helm(t *testing.T, args ...string) (string, error) {
	NoError(t, exec.Command("make", "-C", Root(), "bin/helm").Run())
	output, err := exec.Command(Root("bin", "helm"), append([]string{"template", "gantry", Root("charts", "gantry"), "--namespace", "gantry-system", "--kube-version", "1.34.0"}, args...)...).CombinedOutput()
	return string(output), err
}

func byName(t *testing.T, text string) map[string]string {
	documents, err := manifest.Read("output", strings.NewReader(text))
	NoError(t, err)
	objects := map[string]string{}
	for _, d := range documents {
		if d.Kind() != "Namespace" { // Helm makes that one itself
			objects[fmt.Sprint(d.Kind(), "/", Get(d.Value, "metadata.name"))] = YAML(t, d.Value)
		}
	}
	return objects
}

func TestTheChartEqualsTheOverlaysAndAllPassAStrictDryRun(t *testing.T) {
	u := operator(t, env)
	dryRun := func(text string) {
		// The sandbox's Service is of another type, so this one is tried under a new name.
		text = regexp.MustCompile(`(kind: Service\nmetadata:\n(?:  .*\n)*?  name: gantry)\n`).ReplaceAllString(text, "$1-new\n")
		u.MustKubectl(text, "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
	}
	for overlay, value := range map[string]string{"default": "observe=false", "certmanager": "certSource=cert-manager", "observe": "observe=true"} {
		kustomized := u.MustKubectl(nil, "kustomize", Root("config", overlay))
		chart, err := helm(t, "--set", value)
		NoError(t, err)
		Equal(t, overlay, byName(t, kustomized), byName(t, chart))
		dryRun(kustomized)
	}
	chart, err := helm(t, "--set", "certSource=cert-manager,issuer=ClusterIssuer/corp,clientCAConfigMap=ca,apiServerCIDRs={192.0.2.0/24},nodeSelector.a=b,catalogStatus=true,policy.resolve.default=annotate")
	NoError(t, err)
	dryRun(chart)
	for _, bad := range []string{"replica=3", "certSource=files", "issuer=corp"} {
		output, _ := helm(t, "--set", bad)
		Contains(t, output, "values don't meet the specifications")
	}
}

func TestInstallingAgainDisturbsNoBundleAndReadinessFollowsIt(t *testing.T) {
	p, u := env.Launch(t, service(env), "--cert-source=self-signed").Ready(t), operator(t, env)
	hooks := Object(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: gantry}}")
	before := u.Reads(hooks).OK().Object
	NoError(t, env.Install(context.Background(), "default", servicePort(t)))
	Equal(t, "the webhooks", before["webhooks"], u.Reads(hooks).Object["webhooks"])

	u.Deletes(hooks).OK()
	harness.Eventually(t, "it is not ready", func() bool { return !isReady(p) })
	NoError(t, env.Install(context.Background(), "default", servicePort(t)))
	p.Ready(t)
}

func TestGantrysAccountCanOnlyDryRun(t *testing.T) {
	u := env.User(t)
	c, err := client.New(env.Gantry.Config, client.Options{})
	NoError(t, err)
	runtime := Get(Workflow(t), "spec.dependencies[0]").(map[string]any)
	ctx := context.Background()
	NoError(t, c.Create(ctx, u.Own(runtime), client.DryRunAll))
	Contains(t, fmt.Sprint(c.Create(ctx, u.Own(runtime))), "may only dry-run")

	home := operator(t, env)
	Contains(t, fmt.Sprint(c.Create(ctx, home.Own(Object(t, servingSecret, "metadata.name: other")))), "may only dry-run")
	Equal(t, "it may not read other Secrets", true, apierrors.IsForbidden(c.Get(ctx, client.ObjectKey{Namespace: u.Namespace, Name: "a"}, u.Own(Object(t, servingSecret)))))
}

func TestObserveDeniesNothingAndChangesNoSpec(t *testing.T) {
	env.Launch(t, service(env), "--cert-source=self-signed", "--observe").Ready(t)
	u := env.User(t)
	w := Workflow(t, harness.On("aws"), "metadata.annotations[gantry.admission/resolve]: inline", "$trainer.numNodes: ~", "spec.overrides: [{when: {}, orchestration: {iterations: 2}}]")
	harness.Eventually(t, "it is called", func() bool { return u.Tries(w).Err == nil })
	u.Tries(w).Has("workflow.resolved $trainer.numNodes (advisory)").Is("spec.orchestration.iterations", "1")
}

func TestAlertsAndTheDashboardUseOnlyMetricsThatExist(t *testing.T) {
	p := env.Launch(t, service(env), "--cert-source=self-signed").Ready(t)
	NoError(t, env.WaitEnforcing(context.Background()))
	env.User(t).Tries(Workflow(t, harness.On("aws"))).Has()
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
}
