// Package diagnose explains where a run has stopped on its way to running pods, from events and status.
package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Cause is the state of a pod, or of an object that should lead to pods, in one word.
type Cause string

// The causes. The first three are not faults.
const (
	Scheduled     Cause = "Scheduled"
	NoEventsYet   Cause = "NoEventsYet"
	StaleTopology Cause = "StaleTopologyData"

	OtherScheduler       Cause = "ScheduledByAnother"
	SchedulerUnavailable Cause = "SchedulerUnavailable"
	FailedScheduling     Cause = "FailedScheduling"
	CannotAlignPod       Cause = "CannotAlignPod"
	CannotAlignContainer Cause = "CannotAlignContainer"
	CannotAlignInit      Cause = "CannotAlignInitContainer"
	CannotAlignSidecar   Cause = "CannotAlignSidecarContainer"
	TopologyAffinity     Cause = "TopologyAffinityError"
	Failed               Cause = "Failed"

	Queued           Cause = "Queued"
	Gated            Cause = "SchedulingGated"
	Suspended        Cause = "Suspended"
	JobSetNotCreated Cause = "JobSetNotCreated"
	JobNotCreated    Cause = "JobNotCreated"
	PodNotCreated    Cause = "PodNotCreated"
	VolumeNotReady   Cause = "VolumeNotReady"
	DevicesNotReady  Cause = "DevicesNotReady"
	SandboxFailed    Cause = "SandboxFailed"
	ImagePullFailed  Cause = "ImagePullFailed"
	ContainerRefused Cause = "ContainerNotCreated"
	Crashing         Cause = "Crashing"
)

// Waiting reports whether the answer is still to come.
func (c Cause) Waiting() bool { return c == NoEventsYet || c == StaleTopology }

// Wrong reports whether someone has to act.
func (c Cause) Wrong() bool { return c != Scheduled && !c.Waiting() }

// Diagnosis is what is known of one pod, or of an object that has not led to its pods.
type Diagnosis struct {
	Pod string `json:"pod"`
	// Object is KIND/NAME, where there is no pod.
	Object  string `json:"object,omitempty"`
	Cause   Cause  `json:"cause"`
	Message string `json:"message,omitempty"`
	// Rule is the one that finds this fault at admission.
	Rule      finding.Rule `json:"rule,omitempty"`
	Node      string       `json:"node,omitempty"`
	Scheduler string       `json:"scheduler,omitempty"`
	// NUMAScheduler is that scheduler's name and availability, where that bears on the pod.
	NUMAScheduler string `json:"numaScheduler,omitempty"`
	Workflow      string `json:"workflow,omitempty"`
	GPUs          int64  `json:"gpus,omitempty"`
	// Devices lists, by container, the devices in the pod's annotation.
	Devices      map[string][]string `json:"devices,omitempty"`
	DevicesError string              `json:"devicesError,omitempty"`
}

// signs are the texts of a FailedScheduling event, the most telling first.
var signs = []struct {
	text  string
	cause Cause
	rule  finding.Rule
}{
	{text: "cannot align pod", cause: CannotAlignPod, rule: finding.FitNUMA},
	{text: "cannot align init container", cause: CannotAlignInit, rule: finding.FitNUMA},
	{text: "cannot align sidecar container", cause: CannotAlignSidecar, rule: finding.FitNUMA},
	{text: "cannot align container", cause: CannotAlignContainer, rule: finding.FitNUMA},
	{text: "invalid node topology data", cause: StaleTopology, rule: ""},
	{text: "Insufficient " + hardware.ResourceGPU, cause: FailedScheduling, rule: finding.FitGPUs},
	{text: "Insufficient ", cause: FailedScheduling, rule: finding.FitResources},
	{text: "cannot allocate all claims", cause: FailedScheduling, rule: finding.FitDevices},
	{text: "not found", cause: FailedScheduling, rule: finding.PreflightReference},
	{text: "free ports", cause: FailedScheduling, rule: finding.FitPlacement},
	{text: "anti-affinity", cause: FailedScheduling, rule: finding.FitPlacement},
	{text: "untolerated taint", cause: FailedScheduling, rule: finding.FitPlacement},
	{text: "node affinity/selector", cause: FailedScheduling, rule: finding.FitNodeCount},
	{text: "", cause: FailedScheduling, rule: ""},
}

// explain is pure. wanted, if not "", is the scheduler that was meant to place the pod.
func explain(pod *corev1.Pod, events []corev1.Event, wanted string, numa *hardware.NUMAScheduler) Diagnosis {
	d := Diagnosis{Pod: pod.Name, Node: pod.Spec.NodeName, Cause: NoEventsYet}
	d.readDevices(pod)

	// An earlier pod of the same name has its own events.
	events = slices.DeleteFunc(slices.Clone(events), func(e corev1.Event) bool { return e.InvolvedObject.UID != pod.UID })
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	latest := func(reason, from string) *corev1.Event {
		i := slices.IndexFunc(events, func(e corev1.Event) bool {
			return withoutSpaces(e.Reason) == reason && (from == "" || reporter(e) == from)
		})
		if i < 0 {
			return nil
		}
		return &events[i]
	}
	scheduled := latest("Scheduled", "")
	failed := latest("FailedScheduling", wanted)
	rejected := latest(string(TopologyAffinity), "")
	if scheduled != nil {
		d.Scheduler, d.Message = reporter(*scheduled), scheduled.Message
	}

	onNode := stopOnNode(pod, events)
	switch unschedulable := unschedulable(pod); {
	case rejected != nil:
		d.Cause = TopologyAffinity
		d.Rule = finding.FitNUMA
		d.Message = rejected.Message
	case withoutSpaces(pod.Status.Reason) == string(TopologyAffinity): // events expire
		d.Cause = TopologyAffinity
		d.Rule = finding.FitNUMA
		d.Message = pod.Status.Message
	case pod.Status.Phase == corev1.PodFailed:
		d.Cause = Failed
		d.Message = cmp.Or(strings.TrimSpace(pod.Status.Reason+" "+pod.Status.Message), exitOf(pod))
	case onNode.cause != "":
		d.Cause, d.Rule, d.Message = onNode.cause, onNode.rule, onNode.message
	case len(pod.Spec.SchedulingGates) > 0:
		d.readGates(pod)
	case scheduled != nil && wanted != "" && d.Scheduler != wanted:
		d.Cause = OtherScheduler
	case scheduled != nil || pod.Spec.NodeName != "":
		d.Cause = Scheduled
	case failed != nil:
		d.Scheduler = reporter(*failed)
		d.readFailure(failed.Message)
	case unschedulable != "":
		d.readFailure(unschedulable)
	case numa != nil && numa.Problem != "" && pod.Spec.SchedulerName == numa.Name:
		d.Cause = SchedulerUnavailable
		d.Rule = finding.FitScheduler
		d.Message = numa.Problem
	case len(events) == 0 && isOverlooked(pod):
		d.Cause, d.Rule = SchedulerUnavailable, finding.FitScheduler
		d.Message = "no scheduler named " + finding.Quote(pod.Spec.SchedulerName) + " has looked at it; install that one, or remove schedulerName"
	}
	if numa != nil && (d.Rule == finding.FitNUMA || numa.Name == pod.Spec.SchedulerName || numa.Name == wanted) {
		d.NUMAScheduler = numa.Name + ": " + cmp.Or(numa.Problem, "Available")
	}
	return d
}

// schedulerPatience is far more than a scheduler takes for its first word on a pod.
const schedulerPatience = 2 * time.Minute

func isOverlooked(pod *corev1.Pod) bool {
	name := pod.Spec.SchedulerName
	return name != "" && name != corev1.DefaultSchedulerName && time.Since(pod.CreationTimestamp.Time) > schedulerPatience
}

func (d *Diagnosis) readGates(pod *corev1.Pod) {
	var gates []string
	for _, gate := range pod.Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	d.Cause = Gated
	d.Message = "no scheduler sees it until a controller lifts its gate " + finding.List(gates)
	if slices.ContainsFunc(gates, func(gate string) bool { return strings.HasPrefix(gate, kueueGroup+"/") }) {
		d.Cause = Queued
		d.Rule = finding.FitQueue
		d.Message = "Kueue has not admitted it, and holds it by the gate " + finding.List(gates)
	}
}

func (d *Diagnosis) readFailure(message string) {
	for _, sign := range signs {
		if strings.Contains(message, sign.text) {
			d.Cause, d.Rule, d.Message = sign.cause, sign.rule, message
			return
		}
	}
}

func (d *Diagnosis) readDevices(pod *corev1.Pod) {
	info, err := hardware.ReadPodDevices(pod)
	if err != nil {
		d.DevicesError = err.Error()
		return
	}
	d.GPUs, d.Devices = info.GPUs(), map[string][]string{}
	for _, containers := range []map[string]hardware.ContainerDevices{info.InitContainers, info.RunningContainers} {
		for name, container := range containers {
			for _, device := range container.AllocateFrom {
				d.Devices[name] = append(d.Devices[name], device)
			}
			slices.Sort(d.Devices[name])
		}
	}
}

func unschedulable(pod *corev1.Pod) (message string) {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
			return cmp.Or(c.Message, c.Reason)
		}
	}
	return ""
}

func reporter(e corev1.Event) string { return cmp.Or(e.ReportingController, e.Source.Component) }

// withoutSpaces also reads the first kubelets' "Topology Affinity Error".
func withoutSpaces(reason string) string { return strings.ReplaceAll(reason, " ", "") }

func lastSeen(e corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return cmp.Or(e.LastTimestamp.Time, e.EventTime.Time, e.CreationTimestamp.Time)
}
