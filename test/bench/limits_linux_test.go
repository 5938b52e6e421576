package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// installMemory is the limit of the Deployment.
const installMemory = 512 << 20

// capped starts a server that ends if it asks the kernel for more memory than that.
// It returns the server's URL for a documented path.
func capped(b *testing.B, bytes uint64) (_ *harness.Process, urlOf func(path string) string) {
	r := newRig(b)
	p := r.gantry(b)
	NoError(b, unix.Prlimit(p.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil))
	return p, func(path string) string { return "https://" + p.Webhook + r.CalledPath(b, path) }
}

func with(object map[string]any, path string, value any) map[string]any {
	Set(object, path, value)
	return object
}

// dense returns the list that takes the most memory for its bytes, with about n values.
func dense(b *testing.B, n int) []any {
	return slices.Repeat([]any{Value(b, "{a: {a: {a: {a: 1}}}}")}, n/5)
}

// BenchmarkPastALimit sends what is just past each limit straight to the server.
func BenchmarkPastALimit(b *testing.B) {
	p, urlOf := capped(b, installMemory/2)
	text := func(bytes int) string { return strings.Repeat("x", bytes) }
	nested := func(levels int) any {
		return Value(b, strings.Repeat("{not: ", levels)+"{}"+strings.Repeat("}", levels))
	}
	patching := func(n int, operation string) map[string]any {
		return with(withOverrides(b, 1), "spec.overrides[0].jobTemplatePatch", listOf(b, n, operation))
	}
	condition := func(expression string) map[string]any {
		return with(withOverrides(b, 1), "spec.overrides[0].when.expression", expression)
	}
	const tenItems = "[0,1,2,3,4,5,6,7,8,9]"

	for _, past := range []struct {
		name   string
		object map[string]any
		says   string
	}{
		{name: "overrides", object: withOverrides(b, 513), says: "513 overrides"},
		{name: "dependencies", object: withDependencies(b, 129), says: "129 dependencies"},
		{name: "patch-operations", object: patching(2049, "{op: add, path: /spec/%s, value: 1}"), says: "2049 patch operations"},
		{name: "copied-bytes", object: patching(11, "{op: copy, from: /spec, path: /spec/%s}"), says: "[request.limit]"},
		{name: "spec-bytes", object: with(withOverrides(b, 1), "$trainer.args", []any{text(1 << 20)}), says: "bytes when resolved"},
		{name: "spec-depth", object: with(withOverrides(b, 1), "spec.dependencies[0].x", nested(62)), says: "65 levels of nesting"},
		{name: "merged-bytes", object: with(withOverrides(b, 512), "$trainer.args", []any{text(33 << 10)}), says: "bytes merged and patched"},
		{
			name:   "patch-steps",
			object: with(patching(2048, "{op: add, path: /spec/%s, value: 1}"), "$trainer.args", slices.Repeat([]any{"a"}, 150_000)),
			says:   "steps through lists",
		},
		{
			name:   "replicated-jobs",
			object: with(withOverrides(b, 1), "$jobs", listOf(b, 101, "{name: %s, template: {spec: {template: {spec: {containers: [{name: a}]}}}}}")),
			says:   "101 replicated jobs",
		},
		{name: "path-bytes", object: with(withOverrides(b, 1), "spec.dependencies[0]."+text(100_000), dense(b, 5000)), says: "the keys that lead to a field"},
		{name: "cel-bytes", object: condition(fmt.Sprintf("platform != %q", text(4<<10))), says: "[request.limit]"},
		{name: "cel-cost", object: condition(strings.Repeat(tenItems+".all(i, ", 5) + "true" + strings.Repeat(")", 5)), says: "[request.limit]"},
		{name: "quantity", object: with(withOverrides(b, 1), "$pod.containers[0].resources.limits.cpu", "1e100"), says: "too large an exponent"},
		{name: "subschemas", object: withSubschemas(b, 2001), says: "2001 subschemas"},
		{name: "schema-bytes", object: with(Template(b), "spec.configSchema.title", text(256<<10)), says: "larger than"},
		{name: "schema-depth", object: with(Template(b), "spec.configSchema", nested(65)), says: "nested deeper"},
		{name: "schema-patterns", object: with(Template(b), "spec.configSchema.pattern", strings.Repeat("a{1000}", 51)), says: "patterns past"},
		{name: "values", object: with(Template(b), "spec.examples", dense(b, 500_000)), says: "more than 200000 values"},
		{name: "review-bytes", object: with(Template(b), "spec.description", text(7<<20)), says: "past the limit of 7 MiB"},
	} {
		url, review := urlOf("/validate-catalog"), reviewOf(past.object, nil)
		if past.object["kind"] == "Workflow" {
			url = urlOf("/validate-workflow")
		}
		b.Run(past.name, func(b *testing.B) {
			for b.Loop() {
				Contains(b, string(post(url, review)), `"allowed":false`, past.says)
				if b.Failed() {
					b.FailNow()
				}
			}
			b.ReportMetric(harness.PeakMiB(b, p.Pid), "peak-MiB")
		})
	}
}

// BenchmarkLargeAtOnce sends 16 Workflows at once that are as dense as the limits allow, and one usual one after them.
func BenchmarkLargeAtOnce(b *testing.B) {
	p, urlOf := capped(b, installMemory)
	url := urlOf("/mutate-workflow") + "?timeout=30s"
	large := reviewOf(with(withOverrides(b, 1), "spec.dependencies[0].x", listOf(b, 49_000, "{a: [b, %s]}")), nil)
	usual := reviewOf(withOverrides(b, 1), nil)
	var waited time.Duration
	for b.Loop() {
		var callers sync.WaitGroup
		for range 16 {
			callers.Go(func() { Contains(b, string(post(url, large)), `"allowed":`) })
		}
		time.Sleep(200 * time.Millisecond)
		start := time.Now()
		Equal(b, "the usual one is admitted", true, allowed(url, usual))
		waited += time.Since(start)
		callers.Wait()
	}
	b.ReportMetric(float64(waited.Milliseconds())/float64(b.N), "usual-ms")
	b.ReportMetric(harness.PeakMiB(b, p.Pid), "peak-MiB")
}
