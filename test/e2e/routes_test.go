package e2e

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/pkg/resolve"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// The routes test writes what the guards refuse in every way that it can think
// of. Its judge resolves what was stored for each platform, and knows nothing
// of how the guards read an override.

const (
	bannedImage  = "busybox:1"
	imagePointer = "/spec/workload/trainJob/trainer/image"
)

var overrideParts = []string{
	"orchestration: {iterations: 2}",
	Trainer("{image: nvcr.io/nvidia/other:1}"),
	"dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}]",

	Trainer("{image: " + bannedImage + "}"),
	Trainer("{IMAGE: " + bannedImage + ", image: null}"),
	Trainer("{image: null}"),
	"jobTemplate: {spec: {workload: {trainJob: {runtimeRef: {kind: ClusterTrainingRuntime, name: with-sidecar}}}}}",
	"jobTemplatePatch: [{op: replace, path: " + imagePointer + ", value: " + bannedImage + "}]",
	"jobTemplatePatch: [{op: remove, path: " + imagePointer + "}]",
	"jobTemplatePatch: [{op: copy, from: /spec/workload/trainJob/trainer/args/0, path: env" + imagePointer + "}]",
	"jobTemplatePatch: [{op: move, from: /spec/workload/trainJob/trainer/args/0, path: " + imagePointer + "}]",
	"dependencies: [{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: kube-system}}]",
	"dependencies: [{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: c}}]",

	Trainer("{numNodes: 3}"),
	"jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/numNodes, value: 3}]",
	"jobTemplate: {spec: {workload: {trainJob: {runtimeRef: {kind: ClusterTrainingRuntime, name: on-host}}}}}",
}

const guards = `
images: {registries: [nvcr.io/nvidia]}
custom:
- ` + atMostTwoNodes + `
- {id: custom.no-host-network, expression: "pods.all(pod, !has(pod.spec.hostNetwork))"}
- {id: custom.label, expression: "!object.metadata.?labels.banned.hasValue()"}`

var conditions = []string{
	"{platform: {equals: aws}}", "{platform: {equals: gcp}}", `{expression: 'platform == "azure"'}`, "{platform: {notIn: [aws, gcp]}}", "{}",
}

func drawWorkflow(t *rapid.T, pool string) map[string]any {
	w := Workflow(t, harness.On(pool), "$trainer.args: ["+bannedImage+"]")
	Edit(t, w, rapid.SampledFrom([][]string{
		nil,
		{"$trainJob.runtimeRef: {name: banned-by-default}"},
		{"$trainJob.runtimeRef: {name: with-sidecar}"},
		{"$pod.initContainers: [{name: a, image: " + bannedImage + "}]"},
	}).Draw(t, "base")...)
	Edit(t, w, rapid.SampledFrom([][]string{
		nil,
		{mode + ": annotate"},
		{mode + ": inline"},
		{forced + ": gcp"},
		{"metadata.annotations[meta.helm.sh/release-name]: demo"},
		{record + `: '{"version":1,"mode":"inline","spec":"forged"}'`},
	}).Draw(t, "annotation")...)
	for i := range rapid.IntRange(0, 2).Draw(t, "overrides") {
		when, parts := rapid.SampledFrom(conditions).Draw(t, "when"), rapid.SampledFrom(overrideParts).Draw(t, "parts")
		Edit(t, w, fmt.Sprintf("spec.overrides[%d]: {when: %s, %s}", i, when, parts))
	}
	return w
}

func drawCatalogObject(t *rapid.T, kind, name string) map[string]any {
	rules := rapid.SampledFrom([]string{
		"[{apiGroups: [''], resources: [configmaps], verbs: [get]}]",
		"[{apiGroups: [''], resources: [secrets], verbs: ['*']}]",
	}).Draw(t, "rules")
	if kind == "Engram" {
		return Engram(t, "spec.templateRef.name: routed", "spec.overrides.rbac.rules: "+rules)
	}
	image := rapid.SampledFrom([]string{"nvcr.io/nvidia/a:1", bannedImage}).Draw(t, "image")
	return Template(t, "metadata.name: "+name, "spec.image: "+image, "spec.execution.rbac.rules: "+rules)
}

// routes are the ways to write an object. Each may be refused.
var routes = map[string]func(t T, u *harness.User, object map[string]any) error{
	"create": func(_ T, u *harness.User, object map[string]any) error { return u.Creates(object).Err },
	"apply":  func(_ T, u *harness.User, object map[string]any) error { return u.Applies(object).Err },
	"apply as Terraform": func(_ T, u *harness.User, object map[string]any) error {
		return u.Applies(object, client.FieldOwner("Terraform")).Err
	},
	"patch": func(t T, u *harness.User, object map[string]any) error { return u.Patches(object, YAML(t, object)).Err },
	"patch only the overrides": func(t T, u *harness.User, object map[string]any) error {
		return u.Patches(object, YAML(t, map[string]any{"spec": map[string]any{"overrides": Get(object, "spec.overrides")}})).Err
	},
	"patch only a label": func(_ T, u *harness.User, object map[string]any) error {
		return u.Patches(object, "metadata: {labels: {banned: 'true'}}").Err
	},
	"patch while it is being deleted": func(t T, u *harness.User, object map[string]any) error {
		u.Patches(object, "metadata: {finalizers: [example.com/hold]}")
		u.Deletes(object)
		return u.Patches(object, YAML(t, object)).Err
	},
	"replace": func(_ T, u *harness.User, object map[string]any) error {
		replacement := u.Own(object)
		replacement.SetResourceVersion(fmt.Sprint(Get(u.Reads(object).Object, "metadata.resourceVersion")))
		return u.Update(context.Background(), replacement)
	},
}

// breach says what a guard would refuse in a stored object, or in anything that it resolves to.
func breach(t T, stored map[string]any) string {
	if Get(stored, "metadata.labels.banned") != nil {
		return "it has the banned label"
	}
	if stored["kind"] != "Workflow" {
		return regexp.MustCompile(bannedImage + `|'\*'`).FindString(YAML(t, stored["spec"]))
	}
	w, _ := resolve.Parse(stored, nil)
	for _, platform := range fleet.Platforms() {
		result, _ := w.Resolve(fleet.Facts{Platform: platform})
		if result == nil {
			continue // the controller fails it, and runs nothing
		}
		resolved := map[string]any{"spec": result.Spec}
		image, runtime := Get(resolved, "$trainer.image"), Get(resolved, "$trainJob.runtimeRef.name")
		if image == bannedImage || runtime == "with-sidecar" || runtime == "banned-by-default" && image == nil {
			return fmt.Sprintf("on %s it runs the image %v on the runtime %v", platform, image, runtime)
		}
		if nodes := Get(resolved, "$trainer.numNodes"); nodes == int64(3) || runtime == "on-host" {
			return fmt.Sprintf("on %s it runs on %v nodes and the runtime %v", platform, nodes, runtime)
		}
		if found := regexp.MustCompile(bannedImage + "|kube-system|ClusterRoleBinding").FindString(YAML(t, result.Spec["dependencies"])); found != "" {
			return fmt.Sprintf("on %s a dependency has %s", platform, found)
		}
	}
	return ""
}

func clusterRuntime(t T, name string, edits ...string) map[string]any {
	runtime := Get(Workflow(t, edits...), "spec.dependencies[0]").(map[string]any)
	return Edit(t, runtime, "kind: ClusterTrainingRuntime", "metadata.name: "+name)
}

func TestNoRouteStoresWhatAGuardRefuses(t *testing.T) {
	Seeded(t, 60)
	admin := env.User(t)
	admin.Applies(clusterRuntime(t, "banned-by-default", "$pod.containers[0].image: "+bannedImage)).OK()
	admin.Applies(clusterRuntime(t, "with-sidecar", "$pod.containers[1]: {name: log, image: "+bannedImage+"}")).OK()
	admin.Applies(clusterRuntime(t, "on-host", "$pod.hostNetwork: true")).OK()
	env.SetPolicy(t, guards)
	admin.Applies(Template(t, "metadata.name: routed", "spec.image: nvcr.io/nvidia/a:1")).OK()

	var admitted, denied int
	rapid.Check(t, func(t *rapid.T) {
		u := env.User(t)
		kind := rapid.SampledFrom([]string{"Workflow", "Workflow", "Workflow", "EngramTemplate", "Engram"}).Draw(t, "kind")
		pool := rapid.SampledFrom([]string{"aws", u.Namespace}).Draw(t, "pool") // the second has no nodes at first
		for step := range 8 {
			if step == 4 && pool != "aws" {
				later := sandbox.Pool{Name: pool, Platform: "gcp", Architecture: "h100", Nodes: 1, GPUs: 8}
				NoError(t, env.AddPool(context.Background(), later))
				defer removePool(t, later)
			}
			var object map[string]any
			if kind == "Workflow" {
				object = drawWorkflow(t, pool)
			} else {
				object = drawCatalogObject(t, kind, u.Namespace)
			}
			user := rapid.SampledFrom([]string{"", harness.Flux, harness.Controller}).Draw(t, "user")
			route := rapid.SampledFrom(slices.Sorted(maps.Keys(routes))).Draw(t, "route")
			switch err := routes[route](t, u.As(user), object); {
			case err == nil:
				admitted++
			case apierrors.IsForbidden(err):
				denied++
			}

			if stored := u.Reads(object); stored.Err == nil && breach(t, stored.Object) != "" {
				t.Fatalf("%s:\n%s", breach(t, stored.Object), YAML(t, stored.Object["spec"]))
			}
		}
	})
	if admitted == 0 || denied == 0 {
		t.Errorf("%d writes were admitted and %d denied; the routes must lead to both", admitted, denied)
	}
}

func removePool(t T, pool sandbox.Pool) {
	NoError(t, env.Client.DeleteAllOf(context.Background(), &corev1.Node{}, client.MatchingLabels{sandbox.LabelPool: pool.Name}))
}
