package operations

// Each test holds back Gantry's watches, so that a change is always "a moment ago".

import (
	"context"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func launchBehindProxy(t *testing.T, flags ...string) (*harness.Proxy, *harness.Process) {
	proxy := env.Proxy(t)
	p := env.Launch(t, service(env), append(flags, "--cert-source=self-signed")...).Ready(t)
	NoError(t, env.WaitEnforcing(context.Background()))
	return proxy, p
}

func TestANodeChangedAMomentBeforeCounts(t *testing.T) {
	const architecture = "metadata.annotations[nvcrectl.nvidia.com/detected-gpu-architecture]"
	proxy, _ := launchBehindProxy(t)
	u := env.User(t)
	node := Object(t, "{apiVersion: v1, kind: Node, metadata: {name: moving-0}}")
	w := Workflow(t, harness.On("moving"), "spec.overrides: [{when: {gpuArchitecture: {equals: a100}}, orchestration: {iterations: 2}}]")
	defer proxy.HoldEvents()()

	u.Tries(w).OK().Says("[workflow.no-nodes]")
	NoError(t, env.AddPool(context.Background(), sandbox.Pool{Name: "moving", Platform: "aws", Architecture: "h100", Nodes: 1, GPUs: 8}))
	u.Tries(w).Has().Is(architecture, "h100").Is("spec.orchestration.iterations", "1")
	u.Patches(node, "metadata: {labels: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-80GB}}").OK()
	u.Tries(w).Has().Is(architecture, "a100").Is("spec.orchestration.iterations", "2")
	u.Deletes(node).OK()
	u.Tries(w).OK().Says("[workflow.no-nodes]")

	cordoned := Object(t, "{apiVersion: v1, kind: Node, metadata: {name: aws-0}}")
	all := Workflow(t, harness.On("aws"), "$trainer.numNodes: 4")
	u.Tries(all).Has()
	u.Patches(cordoned, "spec: {unschedulable: true}").OK()
	defer u.Patches(cordoned, "spec: {unschedulable: false}")
	u.Tries(all).OK().Says("[fit.node-count]")
}

func TestATemplateChangedAMomentBeforeCounts(t *testing.T) {
	u := env.User(t)
	template := Template(t, "metadata.name: moving", "spec.configSchema.properties.retries.type: integer")
	number := Engram(t, "spec.templateRef.name: moving", "spec.with.retries: 3")
	text := Engram(t, "spec.templateRef.name: moving", "spec.with.retries: three")
	proxy, _ := launchBehindProxy(t)
	u.Creates(template).Has()
	harness.Eventually(t, "the cache has the template, and so offers its name", func() bool {
		return strings.Contains(u.Tries(Engram(t, "spec.templateRef.name: movin")).String(), `"moving"`)
	})
	defer proxy.HoldEvents()()

	u.Tries(number).Has()
	u.Tries(text).Has("instance.config spec.with.retries")
	u.Patches(template, "spec: {version: 2.0.0, configSchema: {properties: {retries: {type: string}}}}").Has()
	u.Tries(number).Has("instance.config spec.with.retries")
	u.Tries(text).Has()
	u.Deletes(template).Has()
	u.Tries(text).Has("instance.template spec.templateRef.name")
	u.Creates(template).Has()
	u.Tries(number).Has()
	u.Deletes(template).Has()
}

func TestANamedNodeAddedAMomentBeforeIsFoundAmongMany(t *testing.T) {
	u := env.User(t)
	defer u.MustKubectl(nil, "delete", "nodes", "--wait=false", "--selector", sandbox.LabelPool+" in (crowd, named)")
	NoError(t, env.AddPool(t.Context(), sandbox.Pool{Name: "crowd", Platform: "aws", Architecture: "h100", Nodes: 40, GPUs: 8}))
	proxy, _ := launchBehindProxy(t)
	defer proxy.HoldEvents()()
	NoError(t, env.AddPool(t.Context(), sandbox.Pool{Name: "named", Platform: "oci", Architecture: "h100", Nodes: 1, GPUs: 8}))
	u.Tries(Workflow(t, "spec.orchestration.target.nodeNames: [named-0]")).Has().Is("metadata.annotations[nvcrectl.nvidia.com/detected-platform]", "oci")
}

// As text, the key "a!" and the value "b" would ask for every node whose a is not b.
func TestASelectorThatNoNodeCanMatchIsNotSentOn(t *testing.T) {
	proxy, _ := launchBehindProxy(t)
	for _, key := range []string{"valid", "a!"} {
		env.User(t).Tries(Workflow(t, "spec.orchestration.target.nodeSelector: {'"+key+"': b}")).Says("[workflow.no-nodes]")
		Equal(t, key+" is sent", key == "valid", strings.Contains(proxy.Selectors.String(), key+"=b"))
	}
}

func TestAnInstanceChangedAMomentBeforeCounts(t *testing.T) {
	const inUse = "catalog.in-use metadata.name"
	u := env.User(t)
	first, second := Template(t, "metadata.name: first"), Template(t, "metadata.name: second")
	engram := Engram(t, "spec.templateRef.name: first", "metadata.finalizers: [example.com/f]")
	proxy, _ := launchBehindProxy(t)
	u.Creates(first).Has()
	u.Creates(second).Has()
	triesDelete := func(template map[string]any) *harness.Answer { return u.Deletes(template, client.DryRunAll) }
	// Each step is made while the watch is held, and only after it has caught up with the last.
	whileHeld := func(step func()) {
		time.Sleep(200 * time.Millisecond)
		defer proxy.HoldEvents()()
		step()
	}

	whileHeld(func() {
		u.Creates(engram).Has()
		triesDelete(first).Has(inUse)
	})
	whileHeld(func() {
		u.Patches(engram, "spec: {templateRef: {name: second}}").Has()
		triesDelete(first).Has()
		triesDelete(second).Has(inUse)
	})
	whileHeld(func() {
		u.Deletes(engram).Has()
		triesDelete(second).Has()
	})
	u.Patches(engram, "metadata: {finalizers: null}").Has()
	u.Deletes(first).Has()
	u.Deletes(second).Has()
}
