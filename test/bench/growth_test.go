package bench

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// store creates objects from and up to a number.
func store(b *testing.B, u *harness.User, from, to int, object func(i int) map[string]any) {
	var creates errgroup.Group
	creates.SetLimit(16)
	for i := from; i < to; i++ {
		next := object(i)
		creates.Go(func() error { return u.Creates(next).Err })
	}
	NoError(b, creates.Wait())
}

// BenchmarkGrowth makes each request through the API server at a size, and at
// ten times that. It reports the server's costs, and by how much they grew.
func BenchmarkGrowth(b *testing.B) {
	r := newRig(b)
	p, u := r.gantry(b, "--policy="+r.PolicyFile()), r.User(b)
	limited := r.User(b)
	u.Creates(Object(b, "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: nic}, spec: {}}")).OK()
	u.Creates(Template(b, "spec.configSchema.properties.retries.type: integer")).Has()

	for _, direction := range []struct {
		name string
		size int
		// stored, if set, makes the objects that the cluster holds that many of.
		stored func(i int) map[string]any
		// by, if set, stores them in its namespace.
		by *harness.User
		// prepare, if set, is called once for each size.
		prepare func(b *testing.B, size int)
		request func(size int)
	}{
		{name: "overrides", size: 50, request: func(n int) { u.Tries(withOverrides(b, n)).Has() }},
		{name: "dependencies", size: 12, request: func(n int) { u.Tries(withDependencies(b, n)).Has() }},
		{name: "subschemas", size: 200, request: func(n int) { u.Tries(withSubschemas(b, n, "metadata.name: large")).Has() }},
		{name: "templates", size: 200, stored: func(i int) map[string]any { return withSubschemas(b, 20, fmt.Sprint("metadata.name: t-", i)) }, request: func(n int) {
			u.Tries(Engram(b, fmt.Sprint("spec.templateRef.name: t-", n-1))).Has()
			u.Tries(Engram(b, "spec.templateRef.name: misspelt")).Has("instance.template spec.templateRef.name")
		}},
		{name: "pods", size: 40, stored: func(i int) map[string]any {
			return Object(b, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: p-%d}, spec: {nodeName: aws-%d, containers: [{name: a, image: a, resources: {requests: {cpu: 10m}}}]}}",
				i, i%4))
		}, request: func(int) { u.Tries(withDependencies(b, 1)).Has() }},
		{name: "quotas", size: 5, by: limited, stored: func(i int) map[string]any {
			return Object(b, fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: q-%d}, spec: {hard: {requests.nvidia.com/gpu: 64}}}", i))
		}, request: func(int) { limited.Tries(withDependencies(b, 1)).OK() }},
		{name: "devices", size: 64, stored: func(i int) map[string]any {
			return Object(b, fmt.Sprintf(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: s-%d},
  spec: {driver: nic.example.com, nodeName: aws-%d, pool: {name: p-%[1]d, generation: 1, resourceSliceCount: 1}, devices: [{name: nic}]}}`, i, i%4))
		}, request: func(int) { u.Tries(withClaim(b)).Has() }},
		{name: "instances", size: 1000, stored: func(i int) map[string]any {
			return Engram(b, fmt.Sprint("metadata.name: e-", i), "spec.with.retries: 3")
		}, request: func(n int) {
			u.Patches(Template(b), "spec: {version: 1.3.0, configSchema: {required: [channel]}}").Has("catalog.breaks-instances spec").Says(fmt.Sprint(n, " instances"))
		}},
		{name: "custom-rules", size: 10, prepare: func(b *testing.B, n int) {
			NoError(b, r.WritePolicy(withCustomRules(n)))
			harness.Eventually(b, "the last rule holds", func() bool {
				return strings.Contains(u.Tries(Workflow(b, harness.On("aws"))).String(), fmt.Sprint("custom.r", n, "]"))
			})
		}, request: func(int) { u.Tries(withDependencies(b, 1)).OK() }},
	} {
		var stored int
		var firstCPU, firstBytes float64
		for _, size := range []int{direction.size, 10 * direction.size} {
			b.Run(fmt.Sprint(size, "-", direction.name), func(b *testing.B) {
				if direction.stored != nil {
					store(b, cmp.Or(direction.by, u), stored, size, direction.stored)
					stored = size
				}
				if direction.prepare != nil {
					direction.prepare(b, size)
				}
				direction.request(size)
				allocated, before := p.Metric(b, allocatedBytes), cpu(b, p.Pid)
				for b.Loop() {
					direction.request(size)
				}
				spent := float64(cpu(b, p.Pid)-before) / float64(b.N)
				allocated = (p.Metric(b, allocatedBytes) - allocated) / float64(b.N)
				b.ReportMetric(spent/float64(time.Millisecond), "server-ms/op")
				b.ReportMetric(allocated/(1<<20), "allocated-MiB/op")
				if size == direction.size {
					firstCPU, firstBytes = spent, allocated
				} else if firstCPU > 0 {
					b.ReportMetric(spent/firstCPU, "×cpu")
					b.ReportMetric(allocated/firstBytes, "×allocated")
				}
			})
		}
	}
}

const allocatedBytes = "go_memstats_alloc_bytes_total"
