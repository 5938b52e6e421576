package bench

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// gang returns an Indexed Job with no selector, whose pods take a node each.
func gang(b *testing.B, pods int) map[string]any {
	return ShapeOf("Job").Workload(b, pods, "spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", pods), "metadata: {generateName: j-}",
		"$workers.spec.containers[0].resources.limits.cpu: 32", "$workers.spec.containers[0].resources.limits.memory: 256Gi")
}

// BenchmarkJob creates a Job through Gantry. The yardstick creates it through a webhook that only says yes, in a namespace
// that Gantry is not called for. Then it makes Gantry's calls: the dry-run of a pod, and the lists of the quotas and the nodes.
func BenchmarkJob(b *testing.B) {
	r := newRigWith(b, "workloads")
	r.gantry(b)
	job, u, unjudged := gang(b, 2), r.User(b), r.User(b)
	unjudged.Namespace = "kube-system"
	unjudged.MustKubectl(nil, "label", "namespace", unjudged.Namespace, "webhook=floor")
	floor, _ := r.floor(b)
	u.Creates(r.floorWebhook(b, "ValidatingWebhookConfiguration", floor, "batch", "jobs")).OK()
	pod := ShapeOf("Pod").Workload(b, 1)
	compare(b,
		way{name: "gantry", create: func() { u.Creates(job).Has() }},
		way{name: "yardstick", create: func() {
			unjudged.Creates(job).Has()
			unjudged.Tries(pod).Has()
			NoError(b, unjudged.List(b.Context(), &corev1.ResourceQuotaList{}, client.InNamespace(unjudged.Namespace)))
			NoError(b, unjudged.List(b.Context(), &corev1.NodeList{}))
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
