package e2e

import (
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestASpecIsJudgedHoweverLargeTheStoredMetadata(t *testing.T) {
	u := env.User(t)
	template := Template(t, "metadata.name: crowded")
	u.Creates(template).Has()
	u.Patches(template, `{"metadata": {"finalizers": [`+strings.Repeat(`"a/b",`, 200_000)+`"a/b"]}}`).OK()

	u.Patches(template, "spec: {version: anything}").Has("request.limit spec")
	u.Patches(template, "metadata: {finalizers: null}").Has().Is("spec.version", "1.2.0")
	u.Deletes(template).Has()
}

func TestATemplateThatIsBeingDeletedIsStillJudged(t *testing.T) {
	u := env.User(t)
	template := Template(t, "kind: ImpulseTemplate", "metadata.name: leaving", "spec.supportedModes: [deployment]",
		"spec.image: busybox", "metadata.finalizers: [example.com/hold]")
	u.Creates(template).OK()
	u.Deletes(template).Has()

	u.Patches(template, "spec: {version: 1.3.0, execution: {rbac: {rules: [{apiGroups: [''], resources: [secrets], verbs: ['*']}]}}}").
		Has("catalog.rbac spec.execution.rbac.rules[0].verbs[0]", "image.mutable-tag spec.image (advisory)")
	u.Tries(Engram(t, "kind: Impulse", "spec.templateRef.name: leaving", "spec.storyRef.name: s")).
		Has("instance.template spec.templateRef.name").Says("being deleted")
	audit, _, _ := u.Gantry("", "audit")
	Contains(t, audit, "ImpulseTemplate/leaving")
	u.Patches(template, "metadata: {finalizers: null}").Has()
}

func TestAQuotaWithNoStatusYetIsNoDenial(t *testing.T) {
	u := env.User(t)
	u.Creates(Object(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: new}, spec: {hard: {configmaps: 5}}}")).OK()
	u.MustKubectl(nil, "patch", "resourcequota", "new", "--subresource=status", "--type=merge", "--patch", `{"status": {"hard": {"configmaps": "5"}}}`)
	harness.Eventually(t, "the API server has seen the quota", func() bool {
		return u.Tries(Object(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")).Err != nil
	})
	u.Tries(adaptive(t, "spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")).
		Has("preflight.unverified spec.dependencies[1] (advisory)").Says("status unknown for quota")
}

func TestOnlyGuardsAndLimitsDenyTheController(t *testing.T) {
	controller := env.User(t).As(harness.Controller)
	controller.Tries(adaptive(t, "$job.checkpoint.pvcName: gone")).Has("workflow.resolved $job.checkpoint.pvcName (advisory)")
	controller.Tries(adaptive(t, "spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: kube-system}}")).
		Has("preflight.scope spec.dependencies[1].metadata.namespace")
	controller.Tries(adaptive(t, "spec.dependencies[0]."+strings.Repeat("k", 5000)+": a")).Has("request.limit spec")
}
