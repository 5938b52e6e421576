package place

import (
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// unlimited is the room of a node where nothing that is known limits a pod.
const unlimited = math.MaxInt32

// roomByResources returns how many pods fit in what is not taken, and the resource that runs out first.
func (c *checker) roomByResources(set *podSet, node *corev1.Node, taken hardware.Amounts) (room int, scarce corev1.ResourceName) {
	room = unlimited
	for _, name := range set.resources {
		have, known := c.fleet.Allocatable(node, name)
		if fits := max(0, have-taken[name]) / set.requests[name]; known && fits < int64(room) {
			room, scarce = int(fits), name
		}
	}
	return room, scarce
}

// servedByDRA reports an extended resource that a DeviceClass may provide in place of the nodes.
func (c *checker) servedByDRA(name corev1.ResourceName) bool {
	nodes := c.groups[0]
	mayList := func(node *corev1.Node) bool {
		_, listed := node.Status.Allocatable[name]
		return listed || !hardware.HasKubelet(node)
	}
	if !hardware.IsExtended(name) || slices.ContainsFunc(nodes, mayList) {
		return false
	}
	classes, err := c.cluster.List(c.ctx, workload.DeviceClassKind, "")
	if err != nil && name == hardware.ResourceGPU && slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return c.fleet.DRAGPUs(node) > 0 }) {
		return true
	}
	return strings.HasPrefix(string(name), "deviceclass.resource.kubernetes.io/") ||
		slices.ContainsFunc(classes, func(class map[string]any) bool {
			return fieldpath.At[string](class, "spec", "extendedResourceName") == string(name)
		})
}

// lacksResource words the finding for nodes on which not one pod fits.
func (c *checker) lacksResource(set *podSet, name corev1.ResourceName, nodes []*corev1.Node) finding.Finding {
	var most int64
	for _, node := range nodes {
		have, _ := c.fleet.Allocatable(node, name)
		most = max(most, have)
	}
	asks := fmt.Sprintf("a pod of %s asks for %s %s", set, hardware.FormatAmount(name, set.requests[name]), name)
	has := c.nodesHave(nodes) + " at most " + hardware.FormatAmount(name, most)
	fix := "ask for less, or target larger nodes"
	switch {
	case name == hardware.ResourceGPU && most > 0:
		asks = fmt.Sprintf("a pod of %s asks for %s GPUs", set, hardware.FormatAmount(name, set.requests[name]))
		has = c.nodesHaveGPUs(nodes, c.allocatableGPUs)
		fix = "ask for fewer, or target larger nodes"
	case most == 0:
		has, fix = c.nodesHave(nodes)+" none", c.insteadOf(name, nodes[0])
	}
	f := finding.New(ruleOf(name), set.LocateRequest(name), "%s, and %s; %s", asks, has, fix)
	if slices.Contains(set.DoubtfulRequests, name) {
		f = f.WithNote("%s", set.Doubt).AsUnknown()
	}
	if name == hardware.ResourceGPU && c.onlyAdvertisesTooFew(nodes[0], set.requests[name]) {
		f.Rule = finding.FitNodeCount
	}
	return f.UnknownIf(name == hardware.ResourceGPU && slices.ContainsFunc(nodes, c.fleet.MayGainGPUs))
}

// onlyAdvertisesTooFew reports a node whose device annotation is short of GPUs, while its allocatable and
// other target nodes have enough. kube-scheduler does not read the annotation, so the pods may yet start.
func (c *checker) onlyAdvertisesTooFew(node *corev1.Node, need int64) bool {
	hasEnough := func(other *corev1.Node) bool {
		have, _ := c.fleet.Allocatable(other, hardware.ResourceGPU)
		return have >= need
	}
	return hardware.Thousandths(node.Status.Allocatable[hardware.ResourceGPU]) >= need && slices.ContainsFunc(c.fleet.Majority, hasEnough)
}

func ruleOf(name corev1.ResourceName) finding.Rule {
	if name == hardware.ResourceGPU {
		return finding.FitGPUs
	}
	return finding.FitResources
}

// insteadOf names what a node has that is most like a resource that it lacks.
func (c *checker) insteadOf(name corev1.ResourceName, node *corev1.Node) string {
	vendor, _, _ := strings.Cut(string(name), "/")
	var all, sameVendor []string
	for other, amount := range node.Status.Allocatable {
		if amount.IsZero() {
			continue
		}
		all = append(all, string(other))
		if strings.HasPrefix(string(other), vendor+"/") {
			sameVendor = append(sameVendor, string(other))
		}
	}
	slices.Sort(sameVendor)
	switch {
	case name == hardware.ResourceGPU && c.fleet.DRAGPUs(node) > 0:
		return "they offer their GPUs through DRA, so claim them with a ResourceClaimTemplate"
	case name == hardware.ResourceGPU && c.fleet.MayGainGPUs(node):
		return "check that NVIDIA's device plugin runs there"
	case len(sameVendor) > 0:
		return finding.Hint(string(name), all, "ask for what they have: "+finding.List(sameVendor))
	}
	return finding.Hint(string(name), all, "remove the request, or target nodes that have it")
}

func (c *checker) allocatableGPUs(node *corev1.Node) int64 {
	have, _ := c.fleet.Allocatable(node, hardware.ResourceGPU)
	return have / 1000
}

// nodesHaveGPUs returns a clause such as "each of the 4 target nodes has 8".
func (c *checker) nodesHaveGPUs(nodes []*corev1.Node, count func(*corev1.Node) int64) string {
	areAlike := !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return count(node) != count(nodes[0]) })
	if areAlike && len(nodes) > 1 && c.areTheTarget(nodes) {
		return fmt.Sprintf("each of the %d target nodes has %d", len(nodes), count(nodes[0]))
	}
	return c.nodesHave(nodes) + " " + hardware.DescribeGPUs(nodes, count)
}

// sharedGPUs returns the most GPUs that one container asks for. Under MPS the device plugin refuses more than one.
func sharedGPUs(pod *corev1.Pod) (most int64) {
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		gpus := container.Resources.Requests[hardware.ResourceGPU]
		most = max(most, gpus.Value())
	}
	return most
}

func usesMPS(node *corev1.Node) bool { return node.Labels["nvidia.com/gpu.sharing-strategy"] == "mps" }
