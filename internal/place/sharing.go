package place

import (
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// A GPU that is shared is not what a node's allocatable says.

const (
	labelGPUMemory = "nvidia.com/gpu.memory"
	hamiScheduler  = "hami-scheduler"
)

// ofHAMi are the resources that HAMi's scheduler handles, and that no node lists.
var ofHAMi = []corev1.ResourceName{"nvidia.com/gpumem", "nvidia.com/gpumem-percentage", "nvidia.com/gpucores", "nvidia.com/priority"}

// sharedGPUs returns the most GPUs that one container asks for. Under MPS the device plugin refuses more than one.
func sharedGPUs(pod *corev1.Pod) (most int64) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		gpus := container.Resources.Requests[hardware.ResourceGPU]
		most = max(most, gpus.Value())
	}
	return most
}

func usesMPS(node *corev1.Node) bool { return node.Labels[hardware.LabelGPUSharing] == "mps" }

// checkGPUShares warns of what rests on settings that Gantry cannot read: those of the device plugin, of HAMi and of KAI.
func (c *checker) checkGPUShares(podSets []*podSet) (found []finding.Finding) {
	for _, set := range podSets {
		found = append(found, c.checkShare(set)...)
	}
	return workload.UnknownIf(found, true)
}

func (c *checker) checkShare(set *podSet) []finding.Finding {
	nodes := sync.OnceValue(func() []*corev1.Node {
		nodes, _ := c.nodesWithRoom(set)
		return nodes
	})
	noneHas := func(suits func(*corev1.Node) bool) bool {
		return len(nodes()) > 0 && !slices.ContainsFunc(nodes(), suits)
	}
	warn := func(path *field.Path, format string, args ...any) []finding.Finding {
		return []finding.Finding{finding.New(finding.FitGPUs, path, format, args...)}
	}
	scheduler, gpus := set.Pod.Spec.SchedulerName, sharedGPUs(set.Pod)
	isTimeSliced := func(node *corev1.Node) bool { return node.Labels[hardware.LabelGPUSharing] == "time-slicing" }
	if gpus > 1 && slices.ContainsFunc(c.samples(), isTimeSliced) && noneHas(func(node *corev1.Node) bool { return !isTimeSliced(node) }) {
		return warn(set.LocateRequest(hardware.ResourceGPU),
			"a container of %s asks for %d GPUs, and %s time-sliced ones, of which it gets no more compute and may be refused more than 1; ask for 1, or target other nodes",
			set, gpus, c.nodesHave(nodes()))
	}
	if scheduler == hamiScheduler && noneHas(func(node *corev1.Node) bool { return mayHaveAtLeast(node, hardware.LabelGPUCount, gpus) }) {
		return warn(set.LocateRequest(hardware.ResourceGPU), "a container of %s asks for %d GPUs, and %s fewer cards, though HAMi lists each several times; ask for fewer",
			set, gpus, c.nodesHave(nodes()))
	}
	if wellKnown[scheduler] != workload.KAIQueueKind {
		return nil
	}
	for _, key := range []string{hardware.KAIGPUFraction, hardware.KAIGPUMemory} {
		if set.Pod.Annotations[key] != "" && noneHas(func(node *corev1.Node) bool { return c.fleet.GPUsOf(node) > 0 || !hardware.HasKubelet(node) }) {
			return warn(set.Locate.Path("metadata.annotations["+key+"]"), "asks KAI for a share of a GPU, and %s none; target GPU nodes", c.nodesHave(nodes()))
		}
	}
	mebibytes, err := strconv.ParseInt(set.Pod.Annotations[hardware.KAIGPUMemory], 10, 64)
	if err == nil && noneHas(func(node *corev1.Node) bool {
		return node.Labels[labelGPUMemory] != "" && mayHaveAtLeast(node, labelGPUMemory, mebibytes)
	}) {
		return warn(set.Locate.Path("metadata.annotations["+hardware.KAIGPUMemory+"]"),
			"asks KAI for %d MiB of a GPU, and %s no label %s of that much, which KAI goes by; run GPU feature discovery there, or ask for a %s",
			mebibytes, c.nodesHave(nodes()), labelGPUMemory, hardware.KAIGPUFraction)
	}
	return nil
}

// mayHaveAtLeast is true for a node whose label is missing or no number.
func mayHaveAtLeast(node *corev1.Node, label string, least int64) bool {
	have, err := strconv.ParseInt(node.Labels[label], 10, 64)
	return err != nil || have >= least
}
