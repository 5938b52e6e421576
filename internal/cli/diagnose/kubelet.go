package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/pkg/finding"
)

// stop is what holds up a run, with the rule that finds it at admission.
type stop struct {
	cause   Cause
	rule    finding.Rule
	message string
}

// waitingReasons are those of a container that the kubelet cannot run.
var waitingReasons = map[string]stop{
	"ErrImagePull":               {cause: ImagePullFailed, rule: finding.ImagePull},
	"ImagePullBackOff":           {cause: ImagePullFailed, rule: finding.ImagePull},
	"ErrImageNeverPull":          {cause: ImagePullFailed},
	"ImageInspectError":          {cause: ImagePullFailed},
	"RegistryUnavailable":        {cause: ImagePullFailed},
	"SignatureValidationFailed":  {cause: ImagePullFailed},
	"InvalidImageName":           {cause: ImagePullFailed, rule: finding.ImageReference},
	"CreateContainerConfigError": {cause: ContainerRefused, rule: finding.PreflightReference},
	"CreateContainerError":       {cause: ContainerRefused},
	"RunContainerError":          {cause: ContainerRefused},
	"CrashLoopBackOff":           {cause: Crashing},
}

// setUpReasons are those of the events by which a pod on a node waits for its first container.
var setUpReasons = map[string]stop{
	"FailedAttachVolume":            {cause: VolumeNotReady, rule: finding.FitPlacement},
	"FailedMount":                   {cause: VolumeNotReady, rule: finding.PreflightReference},
	"FailedMapVolume":               {cause: VolumeNotReady},
	"FailedPrepareDynamicResources": {cause: DevicesNotReady, rule: finding.FitDevices},
	"FailedResourceClaimCreation":   {cause: DevicesNotReady, rule: finding.PreflightReference},
	"FailedCreatePodSandBox":        {cause: SandboxFailed},
}

func containersOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// stopOnNode takes the pod's events with the newest first. They count only until a container has run.
func stopOnNode(pod *corev1.Pod, events []corev1.Event) stop {
	hasRun := pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded
	for _, container := range containersOf(pod) {
		waiting := container.State.Waiting
		hasRun = hasRun || container.State.Running != nil || container.State.Terminated != nil
		if waiting == nil || waitingReasons[waiting.Reason].cause == "" {
			continue
		}
		s := waitingReasons[waiting.Reason]
		s.message = strings.TrimSuffix(fmt.Sprintf("the container %s has %s: %s", container.Name, waiting.Reason, waiting.Message), ": ")
		if s.cause == Crashing {
			s.message += "; " + cmp.Or(exitOf(pod), "see its log")
		}
		return s
	}
	for _, event := range events {
		isPast := event.Reason == "Pulling" || event.Reason == "Pulled" || event.Reason == "SuccessfulAttachVolume" || event.Reason == "Scheduled"
		if hasRun || isPast {
			break
		}
		if s, isStop := setUpReasons[event.Reason]; isStop {
			s.message = event.Message
			return s
		}
	}
	return stop{}
}

// exitOf leaves out a container's last words, which may be its log.
func exitOf(pod *corev1.Pod) string {
	for _, container := range containersOf(pod) {
		ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		if ended != nil && ended.ExitCode != 0 {
			return fmt.Sprintf("the container %s exited with %d (%s); see its log", container.Name, ended.ExitCode, ended.Reason)
		}
	}
	return ""
}
