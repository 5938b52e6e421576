package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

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

	for name, object := range objects {
		offline, notChecked := u.Checks(object, "--nodes-file", nodes, template)
		online := u.Tries(object).Findings()
		if slices.Contains(notChecked, "whether the NUMA scheduler is available") {
			online = slices.DeleteFunc(online, func(f finding.Finding) bool { return f.Rule == finding.FitScheduler })
		}
		Equal(t, name, harness.Offline(online), harness.Offline(offline))
	}
	Contains(t, gantry(t, u, 1, adaptive(t, "$pod.containers[0].volumeMounts: [{name: gone, mountPath: /a}]"), "check", "--dry-run", "-"), "[preflight.pod]")
}
