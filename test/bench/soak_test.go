package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

const soakTime = 10 * time.Minute

// BenchmarkSoak sends inputs that no cache has seen, while templates come and go
// and nodes and pods change. It logs the server's memory in each tenth of the run.
func BenchmarkSoak(b *testing.B) {
	r := newRig(b)
	NoError(b, r.WritePolicy("custom: [{id: custom.small, kinds: [Workflow], action: audit, message: m, expression: 'run.nodes < 9 && pods.size() == 1'}]"))
	p, u := r.gantry(b, "--policy="+r.PolicyFile()), r.User(b)
	defer churn(b, r, u.Namespace, "gcp", 4)()
	node := Object(b, "{apiVersion: v1, kind: Node, metadata: {name: aws-0}}")
	var resident, heap, goroutines []float64
	for start := time.Now(); time.Since(start) < soakTime; {
		name := word()
		u.Patches(node, "metadata: {labels: {soak: "+name+"}}").OK()
		u.Tries(withOverrides(b, 5)).Has()
		u.Tries(Edit(b, withDependencies(b, 3), "metadata.name: "+name)).Has()
		u.Tries(Workflow(b, harness.On(name))).OK().Says("[workflow.no-nodes]")
		u.Tries(Workflow(b, harness.On("aws"), fmt.Sprintf("spec.dependencies[1]: {apiVersion: example.com/%s, kind: ConfigMap, metadata: {name: c}}", name))).Says("[preflight.")

		template := u.Creates(withSubschemas(b, 20, "metadata.name: "+name)).Has().Object
		u.Tries(Engram(b, "spec.templateRef.name: "+name)).Has()
		u.Tries(Engram(b, "spec.templateRef.name: "+word())).Has("instance.template spec.templateRef.name")
		u.Creates(Engram(b, "metadata.name: "+name, "spec.templateRef.name: "+word())).Has("instance.template spec.templateRef.name") // which leaves an Event
		u.Deletes(template).Has()

		resident = append(resident, p.Metric(b, "process_resident_memory_bytes")/(1<<20))
		heap = append(heap, p.Metric(b, "go_gc_heap_live_bytes")/(1<<20))
		goroutines = append(goroutines, p.Metric(b, "go_goroutines"))
	}
	b.Logf("rounds: %d", len(heap))
	b.Logf("resident MiB: %.0f", highestOfEachTenth(resident))
	b.Logf("live heap MiB: %.1f", highestOfEachTenth(heap))
	b.Logf("goroutines: %.0f", highestOfEachTenth(goroutines))
}

func highestOfEachTenth(samples []float64) (highest []float64) {
	for tenth := range slices.Chunk(samples, len(samples)/10+1) {
		highest = append(highest, slices.Max(tenth))
	}
	return highest
}
