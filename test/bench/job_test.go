package bench

import (
	"fmt"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// gang returns an Indexed Job with no selector, whose pods take a node each.
func gang(b *testing.B, pods int) map[string]any {
	return ShapeOf("Job").Workload(b, pods, "spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", pods), "metadata: {generateName: j-}",
		"$workers.spec.containers[0].resources.limits.cpu: 32", "$workers.spec.containers[0].resources.limits.memory: 256Gi")
}

// BenchmarkJob creates a Job through Gantry, and in a namespace that it is not called for, followed by the dry-run of a pod.
func BenchmarkJob(b *testing.B) {
	r := newRigWith(b, "workloads")
	r.gantry(b)
	job, u, unjudged := gang(b, 2), r.User(b), r.User(b)
	unjudged.Namespace = "kube-system"
	pod := ShapeOf("Pod").Workload(b, 1)
	compare(b,
		way{name: "gantry", create: func() { u.Creates(job).Has() }},
		way{name: "yardstick", create: func() {
			unjudged.Creates(job).Has()
			unjudged.Tries(pod).Has()
		}})
}

// BenchmarkGang creates 2 pods in a cluster of 8 more nodes than the sandbox's, and 1,024 in one of 5,000 more with 50,000 pods.
func BenchmarkGang(b *testing.B) {
	pids, requests := map[string]int{}, map[string]func(){}
	for name, size := range map[string]struct{ nodes, pods int }{"small": {8, 2}, "large": {5000, 1024}} {
		r := newRigWith(b, "workloads")
		u, job := r.User(b), gang(b, size.pods)
		addNodes(b, r, "pool", size.nodes)
		addPods(b, r, r.User(b).Namespace, "pool", size.nodes)
		pids[name], requests[name] = r.gantry(b).Pid, func() { u.Creates(job).Has() }
		requests[name]()
	}
	b.Run("cpu", func(b *testing.B) { serverTimes(b, pids, requests) })
}
