package operations

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
		u.MustKubectl(withOtherNames(text), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
	}
	for overlay, value := range map[string]string{
		"default": "observe=false", "certmanager": "certSource=cert-manager", "observe": "observe=true,trainer.enabled=true", "trainer": "trainer.enabled=true",
		"workloads": "trainer.enabled=true,workloads.enabled=true",
	} {
		kustomized := u.MustKubectl(nil, "kustomize", Root("config", overlay))
		chart, err := helm(t, "--set", value)
		NoError(t, err)
		Equal(t, overlay, byName(t, kustomized), byName(t, chart))
		dryRun(kustomized)
	}
	chart, err := helm(t, "--set",
		"certSource=cert-manager,issuer=ClusterIssuer/corp,clientCAConfigMap=ca,apiServerCIDRs={192.0.2.0/24},nodeSelector.a=b,catalogStatus=true,policy.resolve.default=annotate")
	NoError(t, err)
	dryRun(chart)
	for _, bad := range []string{"replica=3", "certSource=vault", "issuer=corp", `policy.rules.image\.mutabel-tag=deny`, "policy.resolve.default=inlin"} {
		output, _ := helm(t, "--set", bad)
		Contains(t, output, "values don't meet the specifications")
	}
	output, _ := helm(t, "--set", `policy.rules.custom\.absent=deny`)
	Contains(t, output, "custom.absent is not a rule")
}

func TestTheChartSendsOnlyTheWorkloadsThatAreSwitchedOn(t *testing.T) {
	for values, want := range map[string]int{"workloads.kinds={Job}": 0, "workloads.enabled=true,workloads.kinds={Job,JobSet}": 2, "workloads.enabled=true": 12} {
		chart, err := helm(t, "--set", values)
		NoError(t, err)
		Equal(t, "the webhooks with "+values, want, strings.Count(chart, "path: /validate-workload"))
	}
	output, _ := helm(t, "--set", "workloads.enabled=true,workloads.kinds={Jobs}")
	Contains(t, output, "values don't meet the specifications")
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

const lockedDown = `
hostNetwork: true
webhookPort: 10250
image: {digest: "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}
affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: system, operator: Exists}]}}]}}
podLabels: {tier: control}
podAnnotations: {example.com/note: a}
commonLabels: {team: platform}
resources: {limits: {memory: 1Gi}}
extraArgs: [--log-level=debug]
extraVolumes: [{name: roots, configMap: {name: roots}}]
extraVolumeMounts: [{name: roots, mountPath: /roots}]
networkPolicy: {enabled: false}
certSource: files
certSecret: own
caBundle: "-----BEGIN CERTIFICATE-----"
webhooks: {timeoutSeconds: 20, failurePolicy: Ignore, namespaceSelector: {matchLabels: {gpu: "true"}}}
policy: {preflight: {kinds: [Service, NetworkPolicy.networking.k8s.io]}}
`

func TestTheChartsValuesForALockedDownCluster(t *testing.T) {
	chart, err := helm(t, "--values", Write(t, lockedDown))
	NoError(t, err)
	operator(t, env).MustKubectl(withOtherNames(chart), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "--validate=strict", "-f", "-")
	objects := byName(t, chart)
	for name, object := range objects {
		Equal(t, "the label of "+name, "platform", Get(Object(t, object), "metadata.labels.team"))
	}
	Contains(t, objects["Deployment/gantry"], "hostNetwork: true", "ClusterFirstWithHostNet", "containerPort: 10250", "--webhook-bind-address=:10250", "gantry@sha256:",
		"nodeAffinity", "tier: control", "example.com/note", "memory: 1Gi", "value: 921MiB", "--log-level=debug", "mountPath: /roots", "secretName: own", "--webhook-timeout=20s")
	Contains(t, objects["ClusterRole/gantry-dependencies"], "- services", "- networkpolicies", "- networking.k8s.io")
	Equal(t, "what is switched off", "", objects["NetworkPolicy/gantry"]+objects["Role/gantry-self-signed"])
	for _, hook := range Get(Object(t, objects["ValidatingWebhookConfiguration/gantry"]), "webhooks").([]any) {
		Contains(t, YAML(t, hook), "failurePolicy: Ignore", "timeoutSeconds: 20", "caBundle: ")
		Equal(t, "it has the selector", Get(hook, "name") != "policy.gantry.admission", strings.Contains(YAML(t, hook), `gpu: "true"`))
	}
}

func TestTheChartAsASubchartWithItsNotes(t *testing.T) {
	parent := t.TempDir()
	NoError(t, os.CopyFS(filepath.Join(parent, "charts", "gantry"), os.DirFS(Root("charts", "gantry"))))
	NoError(t, os.WriteFile(filepath.Join(parent, "Chart.yaml"), []byte("{apiVersion: v2, name: platform, version: 1.0.0, dependencies: [{name: gantry, version: '*', condition: gantry.enabled}]}"), 0o600))
	for _, program := range []string{"helm", "helm3"} {
		output, err := exec.Command(harness.Helm(t, program), "install", "platform", parent, "--kubeconfig", env.Kubeconfig, "--namespace", "platform", "--dry-run=server", "--take-ownership",
			"--render-subchart-notes", "--set", "gantry.enabled=true,gantry.replicas=3,global.region=a").CombinedOutput()
		Equal(t, program+": "+string(output[:min(len(output), 500)]), nil, err)
		Contains(t, string(output), "replicas: 3", "system:serviceaccount:platform:gantry", "gantry status")
	}
}

// withOtherNames renames the Service and the Deployment, which would otherwise be merged with the sandbox's.
func withOtherNames(text string) string {
	return regexp.MustCompile(`(kind: (?:Service|Deployment)\nmetadata:\n(?:  .*\n)*?  name: gantry)\n`).ReplaceAllString(text, "$1-new\n")
}
