package e2e

import (
	"fmt"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestDiagnose(t *testing.T) {
	u := env.User(t)
	w := u.Creates(adaptive(t)).Has().Object
	u.Creates(Object(t, fmt.Sprintf(`{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Job, spec: {workload: {trainJob: {runtimeRef: {name: rt}}}},
  metadata: {name: demo-job, ownerReferences: [{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Workflow, name: demo, uid: %s}]}}`, Get(w, "metadata.uid")))).OK()
	Contains(t, gantry(t, u, 0, "", "diagnose", "workflow", "demo"), "no pods yet", "selector 4")
	u.Creates(ShapeOf("Pod").Workload(t, 1, "metadata.name: large", "spec.containers[0].resources.limits[nvidia.com/gpu]: 16")).OK()
	Contains(t, gantry(t, u, 0, "", "diagnose", "pod", "large"), "GPUs 0 0", "binds")

	pod := func(name string, edits ...string) map[string]any {
		return u.Creates(Object(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: node, image: a}]}, metadata: {name: `+name+`, labels: {nvcre.nvidia.com/job: demo-job},
  annotations: {KubeDevice/DeviceInfo: '{"nodename":"a","runningcontainer":{"node":{"allocatefrom":{"x":"gpu/GPU-a/cards"}}}}'}}}`, edits...)).OK().Object
	}
	stuck, bound := pod("stuck"), pod("bound", "spec.nodeName: aws-0")
	Contains(t, gantry(t, u, 0, "", "diagnose", "pod", "stuck", "--wait", "10ms"), "no events yet", "Workflow: demo", "Devices of node: gpu/GPU-a/cards")

	u.Creates(Object(t, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e}, reason: FailedScheduling, message: "2 cannot align pod\e[0m", source: {component: numa},
  involvedObject: {kind: Pod, namespace: %s, name: stuck, uid: %s}}`, u.Namespace, Get(stuck, "metadata.uid")))).OK()
	Contains(t, gantry(t, u, 1, "", "diagnose", "pod", "stuck", "-o", "yaml"), "cause: CannotAlignPod", "rule: fit.numa", "scheduler: numa")
	Contains(t, gantry(t, u, 1, "", "diagnose", "workflow", "demo"), `CannotAlignPod 1 fit.numa "stuck" 2 cannot align pod\x1b[0m`, `Scheduled 1 - "bound"`)
	gantry(t, u, 2, "", "diagnose", "pod", "gone")

	pod("gated", "spec.schedulingGates: [{name: kueue.x-k8s.io/admission}]")
	Contains(t, gantry(t, u, 1, "", "diagnose", "pod", "gated"), "Cause: Queued")
	u.MustKubectl(nil, "patch", "pod", "bound", "--subresource=status", "--type=merge", "--patch",
		`{"status": {"containerStatuses": [{"name": "node", "image": "a", "state": {"waiting": {"reason": "ImagePullBackOff", "message": "no match for platform"}}}]}}`)
	Contains(t, gantry(t, u, 1, "", "diagnose", "pod", "bound"), "Cause: ImagePullFailed", "no match for platform")
	u.MustKubectl(nil, "patch", "workflows.nvcre.nvidia.com", "demo", "--subresource=status", "--type=merge", "--patch",
		`{"status": {"conditions": [{"type": "Failed", "status": "True", "reason": "NodeDiscoveryError", "message": "no nodes", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`)
	Contains(t, gantry(t, u, 1, "", "diagnose", "workflow", "demo"), `Failed 1 - "Workflow/demo" NodeDiscoveryError: no nodes`)

	const annotation = "metadata.annotations[KubeDevice/DeviceInfo]"
	Contains(t, gantry(t, u, 1, "", "diagnose", "pod", "bound", "--release-devices"), "is bound to aws-0")
	Equal(t, "a bound pod's annotation", Get(bound, annotation), Get(u.Reads(bound).Object, annotation))
	gantry(t, u, 0, "", "diagnose", "pod", "stuck", "--release-devices")
	u.Reads(stuck).Is(annotation, `'{"podname":"stuck","runningcontainer":{"node":{}}}'`)
}
