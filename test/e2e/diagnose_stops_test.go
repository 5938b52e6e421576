package e2e

import (
	"fmt"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// No kubelet runs here, so these tests write the status and the events that one would.

// podEvent is one that a pod has had, some minutes into an hour.
type podEvent struct {
	minute          int
	reason, message string
}

func (e podEvent) record(t *testing.T, u *harness.User, pod map[string]any) {
	u.Creates(Object(t, fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {generateName: e-}, reason: %s, message: %q, lastTimestamp: "2026-01-01T00:%02d:00Z",
  involvedObject: {kind: Pod, namespace: %s, name: worker, uid: %s}}`, e.reason, e.message, e.minute, u.Namespace, Get(pod, "metadata.uid")))).OK()
}

const (
	boundPod = "{apiVersion: v1, kind: Pod, metadata: {name: worker}, spec: {nodeName: aws-0, initContainers: [{name: fetch, image: a}], containers: [{name: node, image: a}]}}"
	// settingUp is the state of a container until its pod has volumes, devices and a sandbox.
	settingUp = "containerStatuses: [{name: node, state: {waiting: {reason: ContainerCreating}}}]"
)

func TestDiagnoseNamesWhatStopsAPodOnItsNode(t *testing.T) {
	attachFailure := podEvent{minute: 1, reason: "FailedAttachVolume", message: "Multi-Attach error for volume"}
	for name, c := range map[string]struct {
		status string
		events []podEvent
		want   string
		code   int
	}{
		"a volume is attached to another node": {
			status: settingUp, events: []podEvent{attachFailure},
			want: "{cause: VolumeNotReady, rule: fit.placement, message: Multi-Attach error for volume}", code: 1,
		},
		"a volume's ConfigMap is missing": {
			status: settingUp, events: []podEvent{{reason: "FailedMount", message: "configmap scripts not found"}},
			want: "{cause: VolumeNotReady, rule: preflight.reference, message: configmap scripts not found}", code: 1,
		},
		"the DRA driver does not prepare a claim": {
			status: settingUp, events: []podEvent{{reason: "FailedPrepareDynamicResources", message: "the driver is not registered"}},
			want: "{cause: DevicesNotReady, rule: fit.devices, message: the driver is not registered}", code: 1,
		},
		"the network gives the pod no address, after its volume has come": {
			status: settingUp, events: []podEvent{attachFailure, {minute: 2, reason: "FailedCreatePodSandBox", message: "no IP address is left"}},
			want: "{cause: SandboxFailed, message: no IP address is left}", code: 1,
		},
		"a key of a Secret is missing": {
			status: "containerStatuses: [{name: node, state: {waiting: {reason: CreateContainerConfigError, message: no key token}}}]",
			want:   "{cause: ContainerNotCreated, rule: preflight.reference, message: 'the container node has CreateContainerConfigError: no key token'}", code: 1,
		},
		"the image of an init container cannot be pulled": {
			status: "initContainerStatuses: [{name: fetch, state: {waiting: {reason: ErrImagePull, message: not found}}}]",
			want:   "{cause: ImagePullFailed, rule: image.pull, message: 'the container fetch has ErrImagePull: not found'}", code: 1,
		},
		"a container keeps crashing, and its last words stay out of the answer": {
			status: "containerStatuses: [{name: node, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, message: hunter2}}}]",
			want:   "{cause: Crashing, message: 'the container node has CrashLoopBackOff; the container node exited with 137 (OOMKilled); see its log'}", code: 1,
		},
		"the pod has failed for good": {
			status: "phase: Failed, containerStatuses: [{name: node, state: {terminated: {exitCode: 1, reason: Error}}}]",
			want:   "{cause: Failed, message: the container node exited with 1 (Error); see its log}", code: 1,
		},
		"the kubelet rejects the pod for its NUMA zones": {
			status: "phase: Failed, reason: TopologyAffinityError, message: no zone has room",
			want:   "{cause: TopologyAffinityError, rule: fit.numa, message: no zone has room}", code: 1,
		},
		"a volume was late, and the image is being pulled": {
			status: settingUp, events: []podEvent{attachFailure, {minute: 2, reason: "Pulling"}},
			want: "{cause: Scheduled}",
		},
		"a volume was late, and the pod runs": {
			status: "phase: Running, containerStatuses: [{name: node, state: {running: {}}}]", events: []podEvent{attachFailure},
			want: "{cause: Scheduled}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := env.User(t)
			pod := u.Creates(Object(t, boundPod)).OK().Object
			u.MustKubectl(nil, "patch", "pod", "worker", "--subresource=status", "--type=merge", "--patch", "status: {"+c.status+"}")
			for _, event := range c.events {
				event.record(t, u, pod)
			}
			said, _, code := u.Gantry("", "diagnose", "pod", "worker", "--output", "yaml")
			Equal(t, "the diagnosis", Object(t, c.want, "pod: worker", "node: aws-0"), Object(t, said, "numaScheduler: ~"))
			Equal(t, "the exit code", c.code, code)
		})
	}
}

func TestDiagnoseNamesAGateThatIsNotKueues(t *testing.T) {
	u := env.User(t)
	u.Creates(Object(t, boundPod, "spec.nodeName: ~", "spec.schedulingGates: [{name: example.com/approval}]")).OK()
	Contains(t, gantry(t, u, 1, "", "diagnose", "pod", "worker"), "Cause: SchedulingGated", "example.com/approval")
}

func TestDiagnoseNamesASuspendedRunThatIsInNoQueue(t *testing.T) {
	u := env.User(t)
	u.Creates(Runtime(t)).OK()
	u.Creates(TrainJob(t, "spec.suspend: true")).OK()
	Contains(t, gantry(t, u, 1, "", "diagnose", "trainjob", "demo"), `Suspended 1 - "TrainJob/demo"`, "set it to false")
}
