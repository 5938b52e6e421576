package operations

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/object/manifest"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func helm(t *testing.T, args ...string) (string, error) {
	output, err := exec.Command(harness.Helm(t, "helm"), append([]string{"template", "gantry", Root("charts", "gantry"), "--namespace", "gantry-system", "--kube-version", "1.34.0"}, args...)...).CombinedOutput()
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
	for overlay, value := range map[string]string{"default": "observe=false", "certmanager": "certSource=cert-manager", "observe": "observe=true", "trainer": "trainer.enabled=true"} {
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

func TestTheChartPassesOnWhatThePolicyNames(t *testing.T) {
	chart, err := helm(t, "--set", "policy.controller.users={system:serviceaccount:ml:runs},trustedRoot=the root,registrySecret=pull")
	NoError(t, err)
	objects := byName(t, chart)
	Contains(t, objects["ValidatingWebhookConfiguration/gantry"], "system:serviceaccount:ml:runs")
	Contains(t, objects["MutatingWebhookConfiguration/gantry"], "system:serviceaccount:ml:runs")
	Equal(t, "names the usual account", false, strings.Contains(chart, "nvcre-manager"))
	Contains(t, objects["ConfigMap/gantry-policy"], "trusted_root.json: the root")
	Contains(t, objects["Deployment/gantry"], "secretName: pull")
}
