package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func eventsOf(u *harness.User) string {
	return u.MustKubectl(nil, "get", "events", "--field-selector=source=gantry", "--no-headers",
		"--output=custom-columns=R:reason,N:involvedObject.name,M:message")
}

func TestDenialsAndSparedFindingsLeaveEvents(t *testing.T) {
	u := env.User(t)
	broken := func(name string) map[string]any { return adaptive(t, "metadata.name: "+name, "$trainer.numNodes: ~") }
	u.Tries(broken("tried")).Has("workflow.resolved $trainer.numNodes")
	u.Creates(adaptive(t, "metadata.name: warned", "$trainer.image: a:latest")).OK()
	u.Creates(broken("denied")).Has("workflow.resolved $trainer.numNodes")
	u.As("system:serviceaccount:nvcre:nvcre-manager").Creates(broken("of-the-controller")).OK()
	u.As("system:serviceaccount:flux-system:kustomize-controller").Creates(Engram(t, "metadata.name: of-flux", "spec.templateRef.name: absent")).OK()

	harness.Eventually(t, "the last one is written", func() bool { return strings.Contains(eventsOf(u), "of-flux") })
	events := strings.Join(strings.Fields(eventsOf(u)), " ")
	Contains(t, events, "Denied denied CREATE by ", "trainer.numNodes", "[workflow.resolved]", "WouldDeny of-the-controller", "WouldDeny of-flux", "[instance.template]")
	Equal(t, "a dry-run or a plain warning left one", false, strings.Contains(events, "tried") || strings.Contains(events, "warned"))
	Contains(t, env.Log.String(), `"dryRun"=true`, `"paths"=["spec.jobTemplate.spec.workload.trainJob.trainer.numNodes"]`)
	Contains(t, gantry(t, u, 0, "", "status"), "Denied Workflow "+u.Namespace+"/denied")
}

func TestEventsAreBoundedInRate(t *testing.T) {
	u := env.User(t)
	for i := range 80 {
		u.Creates(Engram(t, fmt.Sprint("metadata.name: e-", i), "spec.templateRef.name: absent"))
	}
	other := env.User(t)
	other.Creates(Engram(t, "spec.templateRef.name: absent"))
	harness.Eventually(t, "another namespace still gets its own", func() bool { return strings.Contains(eventsOf(other), "Denied") })
	written := strings.Count(eventsOf(u), "Denied")
	Equal(t, fmt.Sprint("of 80, ", written, " are written"), true, written >= 25 && written < 80)
}

func TestStatus(t *testing.T) {
	u := env.User(t)
	Contains(t, gantry(t, u, 0, "", "status"), "webhooks ok", "callers ok", "answers ok", "guard ok", "certificate ok expires on", "policy ok the ConfigMap",
		"kinds ok judged: Workflow", "checks off no CRD is installed for: JobSet's own validation", "permissions off references to Secrets", "audit ")

	t.Run("without the guard", func(t *testing.T) {
		binding := Object(t, "{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: gantry-dry-run-only}}")
		says := func(text string) func() bool {
			return func() bool {
				stdout, _, _ := u.Gantry("", "status")
				return strings.Contains(strings.Join(strings.Fields(stdout), " "), text)
			}
		}
		u.Patches(binding, "spec: {validationActions: [Audit]}").OK()
		harness.Eventually(t, "the guard is wrong", says("guard wrong"))
		gantry(t, u, 1, "", "status")
		u.Patches(binding, "spec: {validationActions: [Deny]}").OK()
		harness.Eventually(t, "the guard holds again", says("guard ok"))
	})
	t.Run("in an outage", func(t *testing.T) {
		env.Outage(t)
		Contains(t, gantry(t, u, 1, "", "status", "-o", "json"), `"healthy": false`, "the API server cannot reach Gantry")
	})
}

func TestCatalogOfACluster(t *testing.T) {
	u := env.User(t)
	template := Template(t, "metadata.name: browsed", "spec.configSchema.properties.size: {type: integer, default: 7}")
	instance := Engram(t, "metadata.name: reader", "spec.templateRef.name: browsed")
	u.Creates(template).OK()
	defer u.Deletes(template)
	u.Creates(instance).OK()
	defer u.Deletes(instance)
	Contains(t, gantry(t, u, 0, "", "catalog", "list"), "browsed EngramTemplate")
	Contains(t, gantry(t, u, 0, "", "catalog", "show", "browsed"), "size integer no 7")
	Contains(t, gantry(t, u, 0, "", "catalog", "uses", "browsed"), u.Namespace+" Engram reader")
}

// Both webhooks lead to a closed port on loopback. The answers show that the API server goes through the sandbox's proxy.
func TestTheSandboxsAPIServerDialsOnlyThroughItsProxy(t *testing.T) {
	u := env.User(t)
	u.Creates(Object(t, "{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {type: ExternalName, externalName: 127.0.0.1}}")).OK()
	for clientConfig, want := range map[string]string{
		"{service: {namespace: " + u.Namespace + ", name: hook, port: 1}}": "502 dial tcp 127.0.0.1:1",
		"{url: 'https://LocalHost:1'}":                                     "the sandbox reaches only loopback", // it resolves no name
	} {
		hook := Object(t, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: closed}, webhooks: [{
  name: closed.example.com, admissionReviewVersions: [v1], sideEffects: None, timeoutSeconds: 2,
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %s}}, clientConfig: %s,
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]}]}`, u.Namespace, clientConfig))
		u.Creates(hook).OK()
		harness.Eventually(t, "the proxy says "+want, func() bool {
			return strings.Contains(u.Tries(Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")).String(), want)
		})
		u.Deletes(hook).OK()
	}
}
