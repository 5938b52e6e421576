package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func TestAWorkflowIsResolvedForItsNodes(t *testing.T) {
	u := env.User(t)
	u.Tries(adaptive(t)).Has().Is("$trainer.args", "[base, efa]").Is("spec.overrides", "null").Is(platform, "aws").
		Is(applied, `'[{"index":0,"when":"platform=aws","patches":"jobTemplatePatch"}]'`)
	u.Tries(adaptive(t, harness.On("gcp"))).Has().Is("$trainer.args", "[base, gib]").Is(platform, "gcp")
	u.Tries(adaptive(t, "metadata: {generateName: demo-}")).Has().Is("$trainer.args", "[base, efa]")
}

func TestWhoGetsWhichMode(t *testing.T) {
	u := env.User(t)
	const inline, annotate = "[base, efa]", "[base]"
	u.As(harness.Flux).Tries(adaptive(t)).Has().Is("$trainer.args", annotate).Is(platform, "aws")
	u.As(harness.Flux).Tries(adaptive(t, mode+": inline")).Has().Is("$trainer.args", inline)
	u.As(harness.Controller).Tries(adaptive(t)).Has().Is("$trainer.args", inline)
	u.Tries(adaptive(t, mode+": annotate")).Has().Is("$trainer.args", annotate)
	u.Tries(adaptive(t, mode+": later")).Has("workflow.override " + mode)
	u.Tries(adaptive(t, "metadata.annotations[gantry.admission/platforms]: gcp")).Says(`did you mean "platform"?`)
}

func TestAForcedPlatform(t *testing.T) {
	u := env.User(t)
	u.As(harness.Flux).Tries(adaptive(t, forced+": gcp")).Has().Is("$trainer.args", "[base, gib]").Is(platform, "gcp").
		Is("metadata.annotations[nvcrectl.nvidia.com/detected-gpu-architecture]", "h100")
	u.Tries(adaptive(t, forced+": gke")).Has("workflow.override " + forced)
	u.Tries(adaptive(t, forced+": gcp", "spec.orchestration: {}")).Has("workflow.mixed-platforms spec.orchestration.target")
}

func TestFallbacksLeaveTheOverridesToTheController(t *testing.T) {
	u := env.User(t)
	const left = "workflow.left-unresolved spec.overrides (advisory)"
	u.Tries(adaptive(t, harness.On("none"))).Has(left, "workflow.no-nodes spec.orchestration.target (advisory)").
		Is("$trainer.args", "[base]").Is("metadata.annotations", "null")
	u.Tries(adaptive(t, "spec.overrides[0].jobTemplate: {metadata: {labels: {a: b}}}")).Has(left).Says("jobTemplate.metadata").
		Is("$trainer.args", "[base]").Is(platform, "aws")
	u.Tries(adaptive(t, "metadata.annotations.full: "+strings.Repeat("x", 256<<10-100))).Has(left).Says("would not fit").Is("$trainer.args", "[base]")
}

func TestWithoutNodesOnlyWhatNoOverrideCanMendIsDenied(t *testing.T) {
	u := env.User(t)
	u.Tries(adaptive(t, harness.On("none"), "$trainer.numNodes: ~")).OK().Says("numNodes: is missing")
	answer := u.Tries(adaptive(t, harness.On("none"), "spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a/b: c}}"))
	Equal(t, "denied", true, answer.Says("[preflight.dry-run]").Err != nil)
}

func TestANodeAddedAMomentAgoIsFound(t *testing.T) {
	u := env.User(t)
	NoError(t, env.AddPool(context.Background(), sandbox.Pool{Name: "fresh", Platform: "oci", Architecture: "b200", Nodes: 1, GPUs: 8}))
	u.Tries(adaptive(t, harness.On("fresh"))).Has().Is(platform, "oci")
}

func TestGPUsThatOnlyDRAPublishes(t *testing.T) {
	if harness.IsKubernetes130() {
		t.Skip("Kubernetes 1.30 does not serve ResourceSlices")
	}
	u := env.User(t)
	u.Creates(Object(t,
		`{apiVersion: v1, kind: Node, metadata: {name: dra, labels: {nvidia.com/gpu.present: "true", example.com/pool: dra}}, spec: {providerID: "nscale://instance/1"}}`)).OK()
	u.Creates(Object(t, `{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: dra}, spec: {driver: gpu.nvidia.com, nodeName: dra,
  pool: {name: dra, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0, attributes: {productName: {string: NVIDIA GB300}, type: {string: gpu}}}]}}`)).OK()
	harness.Eventually(t, "the product is known", func() bool {
		return Get(u.Tries(Workflow(t, harness.On("dra"))).Object, "metadata.annotations[nvcrectl.nvidia.com/detected-gpu-architecture]") == "gb300"
	})
	u.Tries(Workflow(t, harness.On("dra"), "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 2")).Has("fit.gpus $trainer.resourcesPerNode.limits.nvidia.com/gpu")
}

func TestARenderedWorkflowKeepsItsAnnotations(t *testing.T) {
	u := env.User(t)
	stdout, _, _ := u.Gantry(adaptive(t), "render", "--platform", "gcp", "--gpu-arch", "h100", "-")
	rendered := Object(t, stdout)
	for range 2 {
		u.MustKubectl(rendered, "apply", "-f", "-")
		u.Reads(rendered).Is(platform, "gcp").Is(applied, `'[{"index":1,"when":"platform=gcp","patches":"jobTemplatePatch"}]'`)
		Edit(t, rendered, "spec.orchestration.iterations: 2")
	}
	u.Tries(Edit(t, rendered, "metadata.name: other")).Has("workflow.stale-render " + platform + " (advisory)")
	// With overrides it is not a rendered one, and stale annotations go.
	u.Tries(adaptive(t, "metadata.name: other", platform+": oci", "metadata.annotations[nvcrectl.nvidia.com/detected-fabric]: ib")).Has().
		Is(platform, "aws").Is("metadata.annotations[nvcrectl.nvidia.com/detected-fabric]", "null")
}

func TestWhatResolutionDoesNotChangePassesThrough(t *testing.T) {
	const free = "{big: 9007199254740993, empty: {}, none: [], nested: {a: [{}]}}"
	env.User(t).Tries(adaptive(t, "spec.validation.performance.config: "+free, "$trainJob.activeDeadlineSeconds: 9007199254740993", "$job.thresholds: {}",
		"$job.measurementTimeout: 5m", "$trainer.resourcesPerNode: {limits: {cpu: 4, memory: 1024Mi}, requests: {}}")).Has().
		Is("spec.validation.performance.config", free).Is("$trainJob.activeDeadlineSeconds", "9007199254740993").Is("$job.thresholds", "{}").
		Is("$job.measurementTimeout", "5m").Is("$trainer.resourcesPerNode", "{limits: {cpu: 4, memory: 1024Mi}, requests: {}}").Is("spec.orchestration.execution", "null")
}

func TestBadOverridesAreDenied(t *testing.T) {
	u := env.User(t)
	u.Tries(adaptive(t, "$trainer.args: ~")).Has("workflow.override spec.overrides[0].jobTemplatePatch[0]")
	u.Tries(adaptive(t, "spec.overrides[0].when.expression: platform ==")).Has("workflow.override spec.overrides[0].when.expression")
	u.Tries(adaptive(t, `$trainer.numNodes: "2"`)).Has("workflow.resolved $trainer.numNodes")
	// The CRD would refuse these with a 422, at a path that the manifest does not have.
	u.Tries(adaptive(t, "spec.overrides[0].jobTemplate: {spec: {stallMultiplier: 0}}")).Has("workflow.resolved spec.overrides[0].jobTemplate.spec.stallMultiplier")
	u.Tries(adaptive(t, "spec.overrides[0]: {when: {}, "+Trainer("{env: [{name: A}, {name: A}]}")+"}")).Says("repeats an earlier item", "[workflow.resolved]")
}

func TestTaintedBareMetalIsOnPremAndGetsOnlyItsOwnOverrides(t *testing.T) {
	u := env.User(t)
	u.Creates(Object(t, `{apiVersion: v1, kind: Node, spec: {taints: [{key: kubernetes.io/arch, value: arm64, effect: NoSchedule}]},
  metadata: {name: metal, labels: {nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-GB200, example.com/pool: metal}}}`)).OK()
	const tolerant = "$pod.tolerations: [{key: kubernetes.io/arch, operator: Exists}]"
	u.Tries(adaptive(t, harness.On("metal"), tolerant)).OK().Is(platform, "onprem").Is("$trainer.args", "[base]")
	own := "spec.overrides[1].when: {platform: {equals: onprem}, gpuArchitecture: {equals: gb200}}"
	u.Tries(adaptive(t, harness.On("metal"), tolerant, own)).OK().Is("$trainer.args", "[base, gib]")
}
