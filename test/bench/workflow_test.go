package bench

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/predict"
	"github.com/gantry-admission/gantry/internal/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// creates reports the median of one client's creates of the example Workflow, each followed by then.
func creates(b *testing.B, u *harness.User, pool string, then func()) {
	example := Object(b, File(b, Root("examples", "workflow.yaml")), harness.On(pool), "metadata: {generateName: w-}")
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		u.Creates(example).Has()
		then()
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2].Microseconds())/1000, "median-ms")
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
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprint("example.com/image-", i, "@sha256:", strings.Repeat("0", 64))}, SizeBytes: 1 << 30})
		}
		group.Go(func() error { return r.Client.Create(context.Background(), node) })
	}
	NoError(b, group.Wait())
}

func BenchmarkWorkflow(b *testing.B) {
	r := newRig(b)
	addNodes(b, r, "few", 8)
	u := r.User(b)
	withGantry := func(pool string) func(*testing.B) {
		return func(b *testing.B) {
			p := r.gantry(b)
			creates(b, u, pool, func() {})
			b.ReportMetric(peakMiB(b, p.Pid), "peak-MiB")
		}
	}
	b.Run("gantry-8-nodes", withGantry("few"))

	// The yardstick: two webhooks that say yes, and then the same four dry-runs one after another.
	b.Run("floor-and-dry-runs", func(b *testing.B) {
		floor, _ := r.floor(b)
		for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
			hooks := Object(b, fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: gantry}}`, kind))
			u.Patches(hooks, fmt.Sprintf(`webhooks: [{name: floor.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://%s/", caBundle: %s},
  rules: [{apiGroups: [nvcre.nvidia.com], apiVersions: ["*"], operations: [CREATE], resources: [workflows]}]}]`, floor, base64.StdEncoding.EncodeToString(r.bundle))).OK()
			defer u.Deletes(hooks)
		}
		example := Object(b, File(b, Root("examples", "workflow.yaml")))
		harness.Eventually(b, "the floor is called", func() bool { return u.Tries(example).Err == nil })
		nodes, _ := sandbox.Pools[0].Build()
		objects := predict.Workflow{Namespace: u.Namespace, Name: "w", Spec: example["spec"].(map[string]any), Nodes: fleet.Inventory{Nodes: nodes}.SelectAll("")}.Objects()
		pod := Object(b, "{apiVersion: v1, kind: PodTemplate, metadata: {name: p}, template: {spec: {containers: [{name: node, image: a}]}}}")
		creates(b, u, "few", func() {
			for _, object := range []map[string]any{objects.Dependencies[0].Object, objects.Job.Object, objects.TrainJob.Object, pod} {
				u.Tries(object).OK()
			}
		})
	})

	var err error
	r.Gantry, err = r.InstallGantry(context.Background(), "default")
	NoError(b, err)
	addNodes(b, r, "many", 5000)
	b.Run("gantry-5000-nodes", withGantry("many"))
}
