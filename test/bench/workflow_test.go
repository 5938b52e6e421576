package bench

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// way is one way to create a Workflow.
type way struct {
	name   string
	create func()
}

// compare reports the median time of each way. They take turns in a shuffled
// order, so that a busy moment of the machine falls on all alike.
func compare(b *testing.B, ways ...way) {
	times := make([][]time.Duration, len(ways))
	order := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		for _, i := range order.Perm(len(ways)) {
			start := time.Now()
			ways[i].create()
			times[i] = append(times[i], time.Since(start))
		}
	}
	for i, way := range ways {
		slices.Sort(times[i])
		b.ReportMetric(float64(times[i][b.N/2])/float64(time.Millisecond), way.name+"-ms")
	}
}

// addNodes adds nodes of about 11 KB: 80 labels, and 40 images.
func addNodes(b *testing.B, r rig, pool string, count int) {
	nodes, err := sandbox.Pool{Name: pool, Platform: "aws", Architecture: "h100", Nodes: count, GPUs: 8}.Build()
	NoError(b, err)
	var group errgroup.Group
	group.SetLimit(16)
	for _, node := range nodes {
		for i := range 80 {
			node.Labels[fmt.Sprint("feature.node.kubernetes.io/cpu-flag-", i)] = "true"
		}
		for i := range 40 {
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{
				Names: []string{fmt.Sprint("example.com/image-", i, "@sha256:", strings.Repeat("0", 64))}, SizeBytes: 1 << 30,
			})
		}
		group.Go(func() error { return r.Client.Create(context.Background(), node) })
	}
	NoError(b, group.Wait())
}

// floorWebhook sends the creates of a resource to an address, from the namespaces with the label webhook=floor.
func (r rig) floorWebhook(b *testing.B, kind, address, group, resource string) map[string]any {
	return Object(b, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: floor}, webhooks: [{
  name: floor.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://%s/", caBundle: %s}, namespaceSelector: {matchLabels: {webhook: floor}},
  rules: [{apiGroups: [%s], apiVersions: ["*"], operations: [CREATE], resources: [%s]}]}]}`, kind, address, base64.StdEncoding.EncodeToString(r.bundle), group, resource))
}

// yardstick is a create in a namespace where two webhooks that say yes stand in
// for Gantry, followed by the calls of pre-flight and fit, one after another.
func yardstick(b *testing.B, r rig, example map[string]any) way {
	u := r.User(b, "webhook", "floor")
	floor, _ := r.floor(b)
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		gantrys := Object(b, "{apiVersion: admissionregistration.k8s.io/v1, metadata: {name: gantry}}", "kind: "+kind)
		hooks := u.Reads(gantrys).OK().Object["webhooks"].([]any)
		for _, hook := range hooks {
			Edit(b, hook.(map[string]any), "namespaceSelector: {matchExpressions: [{key: webhook, operator: DoesNotExist}]}")
		}
		u.Patches(gantrys, YAML(b, map[string]any{"webhooks": hooks})).OK()
		u.Creates(r.floorWebhook(b, kind, floor, "nvcre.nvidia.com", "workflows")).OK()
	}
	harness.Eventually(b, "Gantry, which is not running, is no longer called there", func() bool { return u.Tries(example).Err == nil })

	printed, _, _ := u.Gantry(example, "render", "--objects", "--platform", "aws", "--gpu-arch", "h100", "-")
	var objects []map[string]any
	for document := range strings.SplitSeq(printed, "---\n") {
		if object := Object(b, document); object["kind"] != "JobSet" { // which is not served here
			objects = append(objects, object)
		}
	}
	Equal(b, "dry-runs", 5, len(objects))
	return way{name: "yardstick", create: func() {
		u.Creates(example).Has()
		for _, object := range objects {
			u.Tries(object).OK()
		}
		NoError(b, u.List(b.Context(), &corev1.ResourceQuotaList{}, client.InNamespace(u.Namespace)))
	}}
}

// BenchmarkWorkflow creates the example through the API server, from one client.
func BenchmarkWorkflow(b *testing.B) {
	r := newRig(b)
	example := func(pool string) map[string]any {
		return Object(b, File(b, Root("examples", "workflow.yaml")), harness.On(pool), "metadata: {generateName: w-}")
	}
	u, few, many := r.User(b), example("few"), example("many")
	ways := []way{yardstick(b, r, few), {name: "8-targets", create: func() { u.Creates(few).Has() }}}
	run := func(b *testing.B) {
		p := r.gantry(b)
		compare(b, ways...)
		b.ReportMetric(harness.PeakMiB(b, p.Pid), "peak-MiB")
	}

	addNodes(b, r, "few", 8)
	b.Run("8-nodes", run)
	addNodes(b, r, "many", 5000)
	ways = append(ways, way{name: "5000-targets", create: func() { u.Creates(many).Has() }})
	b.Run("5008-nodes", run)
}
