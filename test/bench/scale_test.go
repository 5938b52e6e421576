package bench

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

func boundPod(namespace, name, node string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("128Mi")}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "a", Image: "a:1", Resources: corev1.ResourceRequirements{Requests: requests}}}},
	}
}

// addPods puts ten on each node of a pool.
func addPods(b *testing.B, r rig, namespace, pool string, nodes int) {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range 10 * nodes {
		group.Go(func() error {
			return r.Client.Create(b.Context(), boundPod(namespace, word(), fmt.Sprint(pool, "-", i%nodes)))
		})
	}
	NoError(b, group.Wait())
}

// churn relabels a node of a pool, and starts and ends a pod there, ten times a second.
func churn(b *testing.B, r rig, namespace, pool string, nodes int) (stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for i, tick := 0, time.Tick(100*time.Millisecond); ctx.Err() == nil; i++ {
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(pool, "-", i%nodes)}}
			pod := boundPod(namespace, word(), node.Name)
			label := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {"churn": %q}}}`, word()))
			err := errors.Join(r.Client.Patch(ctx, node, label), r.Client.Create(ctx, pod), r.Client.Delete(ctx, pod, client.GracePeriodSeconds(0)))
			if err != nil && ctx.Err() == nil {
				b.Error(err)
			}
			<-tick
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// serverTimes reports the CPU time of each server for one request. They take turns, in batches of some requests.
func serverTimes(b *testing.B, pids map[string]int, requests map[string]func()) {
	const batch = 10
	spent := map[string]time.Duration{}
	for b.Loop() {
		for name, request := range requests {
			before := cpu(b, pids[name])
			for range batch {
				request()
			}
			spent[name] += cpu(b, pids[name]) - before
		}
	}
	for name, total := range spent {
		b.ReportMetric(float64(total)/float64(batch*b.N)/float64(time.Millisecond), name+"-server-ms")
		b.ReportMetric(harness.PeakMiB(b, pids[name]), name+"-MiB")
	}
}

// BenchmarkScale creates the example on eight nodes, in a cluster of just those and in one with 5,000 more and 50,000 pods.
// The last part also targets those 5,000.
func BenchmarkScale(b *testing.B) {
	example := Object(b, File(b, Root("examples", "workflow.yaml")), harness.On("few"), "metadata: {generateName: w-}")
	small, large := newRig(b), newRig(b)
	others := large.User(b).Namespace
	addNodes(b, large, "many", 5000)
	addPods(b, large, others, "many", 5000)
	pids, requests := map[string]int{}, map[string]func(){}
	for name, r := range map[string]rig{"small": small, "large": large} {
		addNodes(b, r, "few", 8)
		u := r.User(b)
		addPods(b, r, u.Namespace, "few", 8)
		pids[name], requests[name] = r.gantry(b).Pid, func() { u.Creates(example).Has() }
		requests[name]()
	}
	b.Run("still", func(b *testing.B) { serverTimes(b, pids, requests) })
	u, onAll := large.User(b), Object(b, YAML(b, example), harness.On("many"))
	pids["all-targeted"], requests["all-targeted"] = pids["large"], func() { u.Creates(onAll).Has() }
	defer churn(b, large, others, "many", 5000)()
	b.Run("churning", func(b *testing.B) { serverTimes(b, pids, requests) })
}

// BenchmarkUpgrade tries a stricter version of a template with one instance, alone and beside 10,000 of another.
func BenchmarkUpgrade(b *testing.B) {
	var ways []way
	pids, requests := map[string]int{}, map[string]func(){}
	for name, others := range map[string]int{"alone": 0, "crowded": 10_000} {
		r := newRig(b)
		p, u := r.gantry(b), r.User(b)
		u.Creates(Template(b)).Has()
		u.Creates(Template(b, "metadata.name: other")).Has()
		u.Creates(Engram(b, "spec.with.retries: 3")).Has()
		store(b, u, 0, others, func(i int) map[string]any {
			return Engram(b, fmt.Sprint("metadata.name: e-", i), "spec.templateRef.name: other")
		})
		pids[name], requests[name] = p.Pid, func() {
			u.Patches(Template(b), "spec: {version: 1.3.0, configSchema: {required: [channel]}}").Has("catalog.breaks-instances spec")
		}
		ways = append(ways, way{name: name, create: requests[name]})
	}
	b.Run("latency", func(b *testing.B) { compare(b, ways...) })
	b.Run("cpu", func(b *testing.B) { serverTimes(b, pids, requests) })
}
