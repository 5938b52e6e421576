package e2e

import (
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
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
