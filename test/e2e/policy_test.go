package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/check"
	"github.com/gantry-admission/gantry/internal/rules"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestAPolicy(t *testing.T) {
	env.SetPolicy(t, `
rules: {fit.gpus: deny, fit.node-count: audit, image.mutable-tag: off}
images: {registries: [nvcr.io/nvidia]}
scopes: [{namespaceSelector: {matchLabels: {env: dev}}, rules: {"*": warn}}]
exempt: {users: [break-glass]}`)
	u, dev := env.User(t), env.User(t, "env", "dev")
	foreign := adaptive(t, "$trainer.image: busybox")
	u.Tries(foreign).Has("image.registry $trainer.image").Says("docker.io/library/busybox")
	dev.Tries(foreign).Has("image.registry $trainer.image (advisory)")
	u.As("break-glass").Tries(foreign).Has("image.registry $trainer.image (advisory)").Is("$trainer.args", "[base, efa]")
	u.As(harness.Flux).Tries(adaptive(t, "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 9")).Has("fit.gpus $trainer.resourcesPerNode.limits.nvidia.com/gpu")

	audited := harness.Metric(t, "gantry_findings_total", "fit.node-count", "audit")
	u.Tries(adaptive(t, "$trainer.numNodes: 9")).Has()
	Equal(t, "audited findings", audited+1, harness.Metric(t, "gantry_findings_total", "fit.node-count", "audit"))

	// An override for other nodes counts only where it stays in the object.
	elsewhere := "spec.overrides[1]: {when: {platform: {equals: gcp}}, " + Trainer("{image: busybox}") + "}"
	u.Tries(adaptive(t, elsewhere)).Has()
	u.Tries(adaptive(t, elsewhere, mode+": annotate")).Has("image.registry spec.overrides[1].jobTemplate.spec.workload.trainJob.trainer.image")

	// A failure that the policy lets pass leaves the Workflow as it was written.
	dev.Tries(adaptive(t, "$trainer.args: ~")).OK().Says("[workflow.override]", "[workflow.left-unresolved]").Is("metadata.annotations", "null")
}

// needsCluster are the findings that `gantry check` lists as not checked.
var needsCluster = []finding.Rule{
	finding.PreflightPod, finding.PreflightReference, finding.PreflightKindMissing, finding.PreflightRuntimeMissing,
	finding.PreflightCollision, finding.InstanceTemplate,
}

func TestCheckGivesTheWebhooksFindings(t *testing.T) {
	u := env.User(t)
	objects := map[string]map[string]any{"template": Template(t, "metadata.name: chat", "spec.configSchema.properties.retries.type: integer", "spec.secretSchema.token: {}")}
	u.Creates(objects["template"]).Has()
	files, _ := filepath.Glob(Root("examples", "*.yaml"))
	refused, _ := filepath.Glob(Root("examples", "refused", "*.yaml"))
	for _, file := range append(files, refused...) {
		objects[file] = Object(t, File(t, file))
	}
	for rule, example := range rules.Examples() {
		for i, edits := range [][]string{example.Fails, example.Fixed} {
			object := map[string]map[string]any{
				"Workflow": Workflow(t, harness.On("aws")), "EngramTemplate": Template(t), "Engram": Engram(t, "spec.templateRef.name: chat"),
			}[example.Kind]
			if object != nil && !slices.Contains(edits, "metadata.name: chat") {
				objects[fmt.Sprint(rule, i)] = Edit(t, object, edits...)
			}
		}
	}
	snapshot, _, _ := u.Gantry("", "nodes", "-o", "yaml")
	nodes, template := Write(t, snapshot), Write(t, objects["template"])
	delete(objects, "template")

	offlineToo := func(found []finding.Finding) []string {
		return Places(slices.DeleteFunc(found, func(f finding.Finding) bool { return slices.Contains(needsCluster, f.Rule) }))
	}
	for name, object := range objects {
		stdout, stderr, _ := u.Gantry(object, "check", "--nodes-file", nodes, "-o", "json", "-", template)
		var report struct{ Objects []check.Result }
		if json.Unmarshal([]byte(stdout), &report) != nil {
			t.Fatalf("%s: %s", name, stderr)
		}
		var offline []finding.Finding
		for _, f := range report.Objects[0].Findings {
			offline = append(offline, finding.Finding{Rule: f.Rule, Path: f.Path, Message: f.Message, Advisory: f.Action != finding.Deny})
		}
		if strings.HasPrefix(name, string(finding.FitScheduler)) {
			continue // a snapshot cannot tell a missing scheduler from a missing CRD
		}
		Equal(t, name, offlineToo(u.Tries(object).Findings()), offlineToo(offline))
	}
	Contains(t, gantry(t, u, 1, adaptive(t, "$pod.containers[0].volumeMounts: [{name: gone, mountPath: /a}]"), "check", "--dry-run", "-"), "[preflight.pod]")
}
