package fit

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// unlimited is the room of a node where nothing that is known limits a pod.
const unlimited = math.MaxInt32

// requestsOf is Kubernetes' own sum over a pod's containers, sidecars and overhead, and the one pod that it is.
func requestsOf(pod *corev1.Pod) amounts {
	requests := amountsOf(resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}))
	maps.DeleteFunc(requests, func(_ corev1.ResourceName, amount int64) bool { return amount == 0 })
	requests[corev1.ResourcePods] = 1000
	return requests
}

// roomByResources returns how many pods fit in what is not taken, and the resource that runs out first.
func (c *checker) roomByResources(a *applicant, node *corev1.Node, taken amounts) (room int, scarce corev1.ResourceName) {
	room = unlimited
	for _, name := range a.resources {
		have, known := c.Fleet.allocatable(node, name)
		if fits := max(0, have-taken[name]) / a.requests[name]; known && fits < int64(room) {
			room, scarce = int(fits), name
		}
	}
	return room, scarce
}

// servedByDRA reports an extended resource that a DeviceClass may provide in place of the nodes.
func (c *checker) servedByDRA(name corev1.ResourceName) bool {
	nodes := c.Placement.Groups[0]
	mayList := func(node *corev1.Node) bool {
		_, listed := node.Status.Allocatable[name]
		return listed || !HasKubelet(node)
	}
	if !run.IsExtended(name) || slices.ContainsFunc(nodes, mayList) {
		return false
	}
	classes, err := c.cluster.List(c.ctx, deviceClassKind, "")
	if err != nil && name == hardware.ResourceGPU && slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return c.Fleet.throughDRA[node.Name] > 0 }) {
		return true
	}
	return strings.HasPrefix(string(name), "deviceclass.resource.kubernetes.io/") ||
		slices.ContainsFunc(classes, func(class map[string]any) bool {
			return fieldpath.At[string](class, "spec", "extendedResourceName") == string(name)
		})
}

// lacksResource words the finding for nodes on which not one pod fits.
func (c *checker) lacksResource(a *applicant, name corev1.ResourceName, nodes []*corev1.Node) finding.Finding {
	var most int64
	for _, node := range nodes {
		have, _ := c.Fleet.allocatable(node, name)
		most = max(most, have)
	}
	asks := fmt.Sprintf("a pod of job %s asks for %s %s", finding.Quote(a.Job), format(name, a.requests[name]), name)
	has := "at most " + format(name, most)
	fix := "ask for less, or target larger nodes"
	switch {
	case name == hardware.ResourceGPU && most > 0:
		asks = fmt.Sprintf("a pod of job %s asks for %s GPUs", finding.Quote(a.Job), format(name, a.requests[name]))
		has = c.describeGPUs(nodes)
		fix = "ask for fewer, or target larger nodes"
	case most == 0:
		has, fix = "none", c.insteadOf(name, nodes[0])
	}
	f := finding.New(ruleOf(name), largestRequest(a.Pod.Pod, name), "%s, and %s %s; %s", asks, c.nodesHave(nodes), has, fix)
	if slices.Contains(a.MergedOnly, name) {
		f.Message += " (Trainer 2.2 drops this request for resourcesPerNode, and 2.3 keeps it)"
		f.Advisory = true
	}
	if name == hardware.ResourceGPU && c.onlyAdvertisesTooFew(nodes[0], a.requests[name]) {
		f.Rule = finding.FitNodeCount
	}
	f.Advisory = f.Advisory || name == hardware.ResourceGPU && slices.ContainsFunc(nodes, c.Fleet.mayGainGPUs)
	return f
}

// onlyAdvertisesTooFew reports a node whose device annotation is short of GPUs, while its allocatable and
// other target nodes have enough. kube-scheduler does not read the annotation, so the pods may yet start.
func (c *checker) onlyAdvertisesTooFew(node *corev1.Node, need int64) bool {
	hasEnough := func(other *corev1.Node) bool {
		have, _ := c.Fleet.allocatable(other, hardware.ResourceGPU)
		return have >= need
	}
	return thousandths(node.Status.Allocatable[hardware.ResourceGPU]) >= need && slices.ContainsFunc(c.Fleet.Majority, hasEnough)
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
	case name == hardware.ResourceGPU && c.Fleet.throughDRA[node.Name] > 0:
		return "they offer their GPUs through DRA, so claim them with a ResourceClaimTemplate"
	case name == hardware.ResourceGPU && c.Fleet.mayGainGPUs(node):
		return "check that NVIDIA's device plugin runs there"
	case len(sameVendor) > 0:
		return finding.Hint(string(name), all, "ask for what they have: "+finding.List(sameVendor))
	}
	return finding.Hint(string(name), all, "remove the request, or target nodes that have it")
}

func (c *checker) describeGPUs(nodes []*corev1.Node) string {
	return DescribeGPUs(nodes, func(node *corev1.Node) int64 {
		have, _ := c.Fleet.allocatable(node, hardware.ResourceGPU)
		return have / 1000
	})
}

// DescribeGPUs returns a text such as "8 on 3 nodes, 4 on 1 node".
func DescribeGPUs(nodes []*corev1.Node, count func(*corev1.Node) int64) string {
	byCount := map[int64]int{}
	for _, node := range nodes {
		byCount[count(node)]++
	}
	var parts []string
	for _, gpus := range slices.Backward(slices.Sorted(maps.Keys(byCount))) {
		parts = append(parts, fmt.Sprintf("%d on %s", gpus, Plural(byCount[gpus], "node")))
	}
	return strings.Join(parts, ", ")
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

// largestRequest returns where in the manifest a pod asks for the most of a resource.
func largestRequest(pod *run.Pod, name corev1.ResourceName) *field.Path {
	at, most := "spec", int64(0)
	look := func(list string, containers []corev1.Container) {
		for i, c := range containers {
			if amount := c.Resources.Limits[name]; thousandths(amount) > most {
				at = fmt.Sprintf("spec.%s[%d].resources.limits[%s]", list, i, name)
				most = thousandths(amount)
			}
			if amount := c.Resources.Requests[name]; thousandths(amount) > most {
				at = fmt.Sprintf("spec.%s[%d].resources.requests[%s]", list, i, name)
				most = thousandths(amount)
			}
		}
	}
	look("containers", pod.Spec.Containers)
	look("initContainers", pod.Spec.InitContainers)
	return locate(pod, at)
}
