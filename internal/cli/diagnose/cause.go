// Package diagnose explains why a pod did or did not start, from its events and its status.
package diagnose

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/node/devices"
	"github.com/gantry-admission/gantry/internal/run/fit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Cause is a pod's state in one word.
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
)

// Waiting reports whether the answer is still to come.
func (c Cause) Waiting() bool { return c == NoEventsYet || c == StaleTopology }

// Wrong reports whether someone has to act.
func (c Cause) Wrong() bool { return c != Scheduled && !c.Waiting() }

// Diagnosis is what is known of one pod.
type Diagnosis struct {
	Pod     string `json:"pod"`
	Cause   Cause  `json:"cause"`
	Message string `json:"message,omitempty"`
	// Rule is the one that finds this fault at admission.
	Rule      finding.Rule `json:"rule,omitempty"`
	Node      string       `json:"node,omitempty"`
	Scheduler string       `json:"scheduler,omitempty"`
	// NUMAScheduler is that scheduler's name and availability, where the cluster has one.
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
	{text: "Insufficient " + devices.ResourceGPU, cause: FailedScheduling, rule: finding.FitGPUs},
	{text: "node affinity/selector", cause: FailedScheduling, rule: finding.FitNodeCount},
	{text: "", cause: FailedScheduling, rule: ""},
}

// explain is pure. wanted, if not "", is the scheduler that was meant to place the pod.
func explain(pod *corev1.Pod, events []corev1.Event, wanted string, numa *fit.Scheduler) Diagnosis {
	d := Diagnosis{Pod: pod.Name, Node: pod.Spec.NodeName, Cause: NoEventsYet}
	if numa != nil {
		d.NUMAScheduler = numa.Name + ": " + cmp.Or(numa.Problem, "Available")
	}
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
	scheduled, failed, rejected := latest("Scheduled", ""), latest("FailedScheduling", wanted), latest(string(TopologyAffinity), "")
	if scheduled != nil {
		d.Scheduler, d.Message = reporter(*scheduled), scheduled.Message
	}

	switch unschedulable := unschedulable(pod); {
	case rejected != nil:
		d.Cause, d.Rule, d.Message = TopologyAffinity, finding.FitNUMA, rejected.Message
	case withoutSpaces(pod.Status.Reason) == string(TopologyAffinity): // events expire
		d.Cause, d.Rule, d.Message = TopologyAffinity, finding.FitNUMA, pod.Status.Message
	case pod.Status.Phase == corev1.PodFailed:
		d.Cause, d.Message = Failed, strings.TrimSpace(pod.Status.Reason+" "+pod.Status.Message)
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
		d.Cause, d.Rule, d.Message = SchedulerUnavailable, finding.FitScheduler, numa.Problem
	}
	return d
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
	info, err := devices.ReadPod(pod)
	if err != nil {
		d.DevicesError = err.Error()
		return
	}
	d.GPUs, d.Devices = info.GPUs(), map[string][]string{}
	for _, containers := range []map[string]devices.ContainerInfo{info.InitContainers, info.RunningContainers} {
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
