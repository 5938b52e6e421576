package e2e

import (
	"fmt"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const (
	atMostTwoNodes = "{id: custom.max-nodes, kinds: [Workflow, WorkloadRun, TrainJob], expression: run.nodes <= 2, message: ask for at most 2 nodes}"
	tooManyNodes   = "custom.max-nodes spec"
)

func TestARuleOfThePolicySeesWhatWillRun(t *testing.T) {
	u, dev := env.User(t), env.UserIn(t, "dev")
	old := Workflow(t, harness.On("aws"), "metadata.name: old", "$trainer.numNodes: 3")
	u.Creates(old).Has()
	env.SetPolicy(t, "custom: ["+atMostTwoNodes+"]\nscopes: [{namespaces: [dev-*], rules: {custom.*: warn}}]")
	raisedOn := func(platform string) string {
		return "spec.overrides: [{when: {platform: {equals: " + platform + "}}, " + Trainer("{numNodes: 4}") + "}]"
	}
	raised := Workflow(t, harness.On("aws"), raisedOn("aws"))
	counted := harness.Metric(t, "gantry_findings_total", "custom.max-nodes", "deny")
	answer := u.Tries(raised).Has(tooManyNodes).Says("ask for at most 2 nodes")
	Equal(t, "the metric", counted+1, harness.Metric(t, "gantry_findings_total", "custom.max-nodes", "deny"))
	u.CheckAgrees("a custom rule", raised, answer, "--nodes-file", Write(t, u.NodesFile()), "--policy", env.PolicyFile())
	dev.Tries(raised).Has(tooManyNodes + " (advisory)")
	u.As(harness.Controller).Tries(raised).Has(tooManyNodes)
	u.Tries(WorkloadRun(t, onAWS, raisedOn("aws"))).Has(tooManyNodes)

	t.Run("an override for other nodes counts where it stays", func(t *testing.T) {
		u.Tries(Workflow(t, harness.On("aws"), raisedOn("gcp"))).Has()
		u.As(harness.Flux).Tries(Workflow(t, harness.On("aws"), raisedOn("gcp"))).Has(tooManyNodes).Says("on gcp/*: ask for")
		answer := u.Tries(Workflow(t, harness.On("none"), raisedOn("gcp")))
		Contains(t, fmt.Sprint(answer.Err), "on gcp/*: ask for at most 2 nodes [custom.max-nodes]")
	})
	t.Run("a runtime in the cluster counts", func(t *testing.T) {
		u.Creates(Runtime(t, "spec.mlPolicy.numNodes: 3")).OK()
		u.Tries(TrainJob(t, "spec.trainer.numNodes: ~")).Has(tooManyNodes)
		u.Tries(TrainJob(t)).Has()
	})
	t.Run("an old fault only warns, and shows in the audit", func(t *testing.T) {
		u.Patches(old, "spec: {orchestration: {iterations: 2}}").Has(tooManyNodes + " (advisory)")
		Contains(t, gantry(t, u, 1, "", "audit"), "Workflow/old: spec: ask for at most 2 nodes [custom.max-nodes]")
	})
	t.Run("the commands use the cluster's policy, and say so", func(t *testing.T) {
		for _, command := range []string{"check", "render"} {
			stdout, stderr, code := u.Gantry(raised, command, "--dry-run", "-")
			Equal(t, "the exit code of "+command, 1, code)
			Contains(t, stdout+stderr, "Policy: the ConfigMap gantry-system/gantry-policy\n", "[custom.max-nodes]")
		}
		other := Write(t, policyHeader)
		_, stderr, code := u.Gantry(raised, "check", "--dry-run", "--policy", other, "-")
		Equal(t, "with a policy of one's own", fmt.Sprint(0, "Policy: "+other+"\n"), fmt.Sprint(code, stderr))
		_, stderr, _ = u.Gantry(nil, "audit", "--as", "stranger")
		Contains(t, stderr, "Policy: the default one, since you may not read the ConfigMap gantry-system/gantry-policy")
	})
}

func TestARuleOnLabelsHoldsForLaterEdits(t *testing.T) {
	u := env.User(t)
	u.Applies(Template(t, "metadata.name: labelled")).OK()
	u.Creates(Runtime(t)).OK()
	before := Workflow(t, harness.On("aws"), "metadata.name: before")
	u.Creates(before).Has()
	env.SetPolicy(t, `custom: [{id: custom.owner, path: metadata.labels, expression: "has(object.metadata.labels) && 'owner' in object.metadata.labels"}]`)
	const owned, disowned = "metadata.labels: {owner: a}", "metadata: {labels: {owner: null}}"
	objects := []map[string]any{
		Workflow(t, harness.On("aws"), owned), WorkloadRun(t, onAWS, "metadata.name: run", owned), Certification(t, onAWS, owned),
		TrainJob(t, owned), Engram(t, "spec.templateRef.name: labelled", owned),
	}
	for _, object := range objects {
		u.Creates(object).OK()
		u.Patches(object, disowned).Has("custom.owner metadata.labels")
		u.Patches(object, "metadata: {labels: {owner: b, other: c}}").Has()
	}
	u.Patches(before, "metadata: {labels: {other: c}}").Has()

	env.Outage(t)
	for _, object := range objects {
		u.Patches(object, "metadata: {labels: {other: d}}").Has()
	}
}

func TestAnExceptionHoldsForItsObjectsAndItsTime(t *testing.T) {
	u, other := env.User(t), env.User(t)
	env.SetPolicy(t, fmt.Sprintf(`
custom: [%s]
controller: {users: [operator]}
exceptions:
- {rules: [custom.max-nodes], namespace: %[2]s, name: "burn-in*", reason: the new rack, expires: 2999-01-31}
- {rules: [custom.*], kind: Workflow, namespace: %[2]s, name: last-year, reason: the old rack, expires: 2020-01-31}`, atMostTwoNodes, u.Namespace))
	large := func(name string, edits ...string) map[string]any {
		return Edit(t, Workflow(t, harness.On("aws"), "$trainer.numNodes: 4", "metadata.name: "+name), edits...)
	}
	u.Creates(large("burn-in-1")).Has()
	u.Tries(large("other")).Has(tooManyNodes)
	other.Tries(large("burn-in-1")).Has(tooManyNodes)
	u.Tries(large("last-year")).Has(tooManyNodes).Says("its exception expired 2020-01-31")

	owned := large("child", "metadata.ownerReferences: [{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Certification, name: burn-in, uid: a, controller: true}]")
	u.Tries(owned).Has(tooManyNodes)
	u.As(harness.Controller).Tries(owned).Has(tooManyNodes)
	u.As("operator").Tries(owned).Has()
	u.As("operator").Tries(Workflow(t, harness.On("aws"), "$job.checkpoint.pvcName: gone")).OK().Says("[workflow.resolved]")

	stdout, _, _ := u.Gantry(nil, "audit")
	Contains(t, stdout, "Note: "+u.Namespace+" Workflow/burn-in-1: spec: ask for at most 2 nodes [custom.max-nodes] (excepted: the new rack)")
	Equal(t, "the metric", float64(time.Date(2999, 2, 1, 0, 0, 0, 0, time.UTC).Unix()),
		harness.Metric(t, "gantry_exception_expiry_timestamp_seconds", "0", u.Namespace+"/burn-in*", "custom.max-nodes"))

	_, err := envtest.InstallCRDs(env.Config, envtest.CRDInstallOptions{Paths: []string{harness.ReportCRDs()}})
	NoError(t, err)
	var report *harness.Answer
	harness.Eventually(t, "the report has it", func() bool {
		report = u.Reads(Object(t, "{apiVersion: openreports.io/v1alpha1, kind: Report, metadata: {name: gantry-workflow-burn-in-1}}"))
		return report.Err == nil
	})
	report.Is("results[0].rule", "custom.max-nodes").Is("results[0].result", "skip").Is("results[0].properties.exception", "the new rack")
}
