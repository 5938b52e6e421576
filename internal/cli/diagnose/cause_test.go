package diagnose

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/hardware"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestExplain(t *testing.T) {
	event := func(reason, message, more string) string {
		return fmt.Sprintf("{involvedObject: {uid: u}, reason: %s, message: %q, %s}", reason, message, more)
	}
	failed := func(message string) string {
		return event("FailedScheduling", "0/5 nodes are available: 2 "+message, "reportingComponent: numa")
	}
	scheduled := event("Scheduled", "", "source: {component: numa}")
	waiting := func(reason string) string {
		return "{spec: {nodeName: a}, status: {containerStatuses: [{name: node, state: {waiting: {reason: " + reason + "}}}]}}"
	}
	for name, c := range map[string]struct{ pod, events, wanted, want string }{
		"no events":               {want: "NoEventsYet  "},
		"an earlier pod's event":  {events: "{involvedObject: {uid: other}, reason: FailedScheduling}", want: "NoEventsYet  "},
		"scheduled after failing": {events: failed("cannot align pod") + "," + scheduled, want: "Scheduled numa "},
		"by another scheduler":    {events: scheduled, wanted: "default-scheduler", want: "ScheduledByAnother numa "},
		"bound, with no event":    {pod: "spec: {nodeName: a}", want: "Scheduled  "},
		"pod scope":               {events: failed("cannot align pod"), wanted: "numa", want: "CannotAlignPod numa fit.numa"},
		"container scope":         {events: failed("cannot align container: main"), want: "CannotAlignContainer numa fit.numa"},
		"an init container":       {events: failed("cannot align init container"), want: "CannotAlignInitContainer numa fit.numa"},
		"a sidecar":               {events: failed("cannot align sidecar container"), want: "CannotAlignSidecarContainer numa fit.numa"},
		"a stale cache":           {events: failed("invalid node topology data"), want: "StaleTopologyData numa "},
		"too few GPUs":            {events: failed("Insufficient nvidia.com/gpu"), want: "FailedScheduling numa fit.gpus"},
		"the newest failure counts": {
			events: failed("cannot align pod") + "," + event("FailedScheduling", "taints", `lastTimestamp: "2026-01-01T00:00:00Z"`),
			want:   "FailedScheduling  ",
		},
		"an early kubelet":     {events: scheduled + "," + event("Topology Affinity Error", "Topology Locality", ""), want: "TopologyAffinityError numa fit.numa"},
		"an expired rejection": {pod: "status: {phase: Failed, reason: TopologyAffinityError}", want: "TopologyAffinityError  fit.numa"},
		"an expired failure": {
			pod: "status: {conditions: [{type: PodScheduled, reason: Unschedulable, message: cannot align pod}]}", want: "CannotAlignPod  fit.numa",
		},
		"an image that cannot be pulled": {pod: waiting("ImagePullBackOff"), events: scheduled, want: "ImagePullFailed numa image.pull"},
		"a missing key":                  {pod: waiting("CreateContainerConfigError"), want: "ContainerNotCreated  preflight.reference"},
		"a container that crashes":       {pod: waiting("CrashLoopBackOff"), want: "Crashing  "},
		"a volume in use elsewhere": {
			pod: waiting("ContainerCreating"), events: event("FailedAttachVolume", "Multi-Attach", ""), want: "VolumeNotReady  fit.placement",
		},
		"a mount that has worked since": {pod: "{spec: {nodeName: a}, status: {phase: Running}}", events: event("FailedMount", "", ""), want: "Scheduled  "},
		"Kueue's gate":                  {pod: "spec: {schedulingGates: [{name: kueue.x-k8s.io/admission}]}", want: "Queued  fit.queue"},
		"another gate":                  {pod: "spec: {schedulingGates: [{name: example.com/wait}]}", want: "SchedulingGated  "},
		"a taint":                       {events: failed("node(s) had untolerated taint"), want: "FailedScheduling numa fit.placement"},
		"a scheduler that never looks":  {pod: "spec: {schedulerName: volcano}", want: "SchedulerUnavailable  fit.scheduler"},
		"no scheduler":                  {pod: "spec: {schedulerName: topo-aware-scheduler}", want: "SchedulerUnavailable  fit.scheduler"},
	} {
		t.Run(name, func(t *testing.T) {
			var pod corev1.Pod
			var events []corev1.Event
			NoError(t, yaml.Unmarshal([]byte(c.pod), &pod))
			NoError(t, yaml.Unmarshal([]byte("["+c.events+"]"), &events))
			pod.UID = "u"
			d := explain(&pod, events, c.wanted, hardware.NoNUMAScheduler())
			Equal(t, "cause, scheduler and rule", c.want, fmt.Sprintf("%s %s %s", d.Cause, d.Scheduler, d.Rule))
		})
	}
}

func TestNUMAIsMentionedOnlyWhereItMatters(t *testing.T) {
	numa := hardware.NoNUMAScheduler()
	Equal(t, "for another scheduler's pod", "", explain(&corev1.Pod{}, nil, "", numa).NUMAScheduler)
	Contains(t, explain(&corev1.Pod{Spec: corev1.PodSpec{SchedulerName: numa.Name}}, nil, "", numa).NUMAScheduler, numa.Name)
}
