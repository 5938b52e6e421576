package e2e

import (
	"context"
	"fmt"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestTheAudit(t *testing.T) {
	u, ctx := env.User(t), context.Background()
	pool := sandbox.Pool{Name: "audited", Platform: "aws", Architecture: "h100", Nodes: 1, GPUs: 8}
	NoError(t, env.AddPool(ctx, pool))
	u.Creates(adaptive(t, harness.On(pool.Name))).Has()
	u.As(harness.Flux).Creates(Engram(t, "spec.templateRef.name: late", "spec.with: {}")).Has("instance.template spec.templateRef.name (advisory)")
	Contains(t, gantry(t, u, 1, "", "audit"), "Engram/nightly: spec.templateRef.name", "instance.template "+u.Namespace+" deny 1")

	// The background audit starts when its CRDs arrive.
	_, err := envtest.InstallCRDs(env.Config, envtest.CRDInstallOptions{Paths: []string{harness.ReportCRDs()}})
	NoError(t, err)
	calls := dryRuns(t)
	reportOf := func(kind, name, want string) (report *harness.Answer) {
		t.Helper()
		harness.Eventually(t, name+" reports "+want, func() bool {
			report = u.Reads(Object(t, "{apiVersion: openreports.io/v1alpha1, kind: "+kind+", metadata: {name: gantry-"+name+"}}"))
			return fmt.Sprint(Get(report.Object, "results[0].rule"), " ", Get(report.Object, "results[0].result")) == want
		})
		return report
	}
	reportOf("Report", "engram-nightly", "instance.template fail").Is("metadata.ownerReferences[0].name", "nightly").Is("scope.kind", "Engram").Is("summary.fail", "1")
	Equal(t, "the gauge counts it", true, harness.Metric(t, "gantry_audit_findings", "instance.template", "deny") >= 1)
	Equal(t, "and by its namespace", 1.0, harness.Metric(t, "gantry_audit_refusals", u.Namespace, "instance.template"))

	// What a Workflow owns is reported with that. The audit takes a kind's objects in turn.
	owned := TrainJob(t, "metadata.name: owned", "metadata.ownerReferences: [{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Job, name: a, uid: a}]")
	for _, trainJob := range []map[string]any{owned, TrainJob(t)} {
		u.As(harness.Controller).Creates(trainJob).OK()
	}
	reportOf("Report", "trainjob-demo", "preflight.runtime-missing fail")
	reportOf("Report", "trainjob-owned", "<nil> <nil>")

	template := Template(t, "metadata.name: late", "spec.image: a", "spec.configSchema.required: [a]")
	u.Creates(template).OK()
	version := Get(reportOf("Report", "engram-nightly", "instance.config fail").Object, "metadata.resourceVersion")
	reportOf("ClusterReport", "engramtemplate-late", "image.mutable-tag warn")
	env.SetPolicy(t, "rules: {image.mutable-tag: off}")
	reportOf("ClusterReport", "engramtemplate-late", "<nil> <nil>")

	removePool(t, pool)
	pool.Platform = "gcp"
	NoError(t, env.AddPool(ctx, pool))
	reportOf("Report", "workflow-demo", "workflow.stale-render warn")
	Equal(t, "an unchanged report's version", version, Get(reportOf("Report", "engram-nightly", "instance.config fail").Object, "metadata.resourceVersion"))
	Equal(t, "dry-runs", calls, dryRuns(t))
}
