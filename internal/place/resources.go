package place

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/pools"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// unlimited is the room of a node where nothing that is known limits a pod.
const unlimited = math.MaxInt32

// readResources sorts a pod's requests by what provides them.
func (c *checker) readResources(set *podSet) {
	set.doubtful = slices.Clone(set.DoubtfulRequests)
	set.throughDRA = map[corev1.ResourceName]*claims{}
	scheduler := cmp.Or(set.Pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	for _, name := range set.requests.Names() {
		isUnlisted := hardware.IsExtended(name) && !slices.ContainsFunc(c.samples(), func(node *corev1.Node) bool { return c.mayHave(node, name) })
		// Another scheduler may have resources of its own. A webhook that was not heard may name that scheduler.
		if mayBeSchedulers := isUnlisted && name != hardware.ResourceGPU; mayBeSchedulers && (scheduler != corev1.DefaultSchedulerName || set.Source != workload.DryRun) {
			if slices.Contains(ofHAMi, name) {
				continue
			}
			if scheduler != corev1.DefaultSchedulerName {
				set.doubtful = append(set.doubtful, name)
			}
		}
		set.resources = append(set.resources, name)
		mayBeThroughDRA := func(node *corev1.Node) bool {
			if name == hardware.ResourceGPU {
				return c.hasGPUsOnlyThroughDRA(node)
			}
			return hardware.IsExtended(name) && !c.mayHave(node, name)
		}
		if isUnlisted || slices.ContainsFunc(c.samples(), mayBeThroughDRA) {
			c.readDeviceClassOf(set, name)
		}
	}
	if i := slices.Index(set.resources, hardware.ResourceGPU); i > 0 {
		set.resources[0], set.resources[i] = set.resources[i], set.resources[0]
	}
}

func (c *checker) hasGPUsOnlyThroughDRA(node *corev1.Node) bool {
	return c.fleet.DRAGPUs(node) > 0 && hardware.AllocatableGPUs(node) == 0
}

// isThroughDRA reports whether the scheduler leaves a resource to DRA on a node, which it does unless the node lists some.
func (set *podSet) isThroughDRA(name corev1.ResourceName, node *corev1.Node) bool {
	if set.throughDRA[name] == nil {
		return false
	}
	listed := node.Status.Allocatable[name]
	return listed.IsZero()
}

// roomByResources returns how many pods fit in what is not taken, and the resource that runs out first.
func (c *checker) roomByResources(set *podSet, node *corev1.Node, taken hardware.Amounts, now bool) (room int, scarce corev1.ResourceName) {
	room = unlimited
	for _, name := range set.resources {
		have, known := c.fleet.Allocatable(node, name)
		if have == 0 && !now {
			have = c.fleet.Awaited(node, name)
		}
		if fits := max(0, have-taken[name]) / set.requests[name]; known && fits < int64(room) && !set.isThroughDRA(name, node) {
			room, scarce = int(fits), name
		}
	}
	return room, scarce
}

// lacksResource words the finding for nodes on which not one pod fits.
func (c *checker) lacksResource(set *podSet, name corev1.ResourceName, nodes []*corev1.Node) finding.Finding {
	var most int64
	for _, node := range nodes {
		have, _ := c.fleet.Allocatable(node, name)
		most = max(most, have, c.fleet.Awaited(node, name))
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
		f = f.WithNote("%s", set.Doubt)
	}
	if name == hardware.ResourceGPU && c.onlyAdvertisesTooFew(nodes[0], set.requests[name]) {
		f.Rule = finding.FitNodeCount
	}
	return f.UnknownIf(name == hardware.ResourceGPU && slices.ContainsFunc(nodes, c.awaitsGPUs))
}

// awaitsGPUs reports a node whose device plugin may still be to start. A target's are there for their GPUs, and any other must show a sign of some.
func (c *checker) awaitsGPUs(node *corev1.Node) bool {
	return c.fleet.MayGainGPUs(node) && (!c.Placement.IsAnywhere() || pools.SeemsToHaveGPUs(node))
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
	case name == hardware.ResourceGPU && c.fleet.MayGainGPUs(node) && cmp.Or(node.Labels[fleet.LabelGPUPresent], node.Labels[fleet.LabelGPUProduct]) != "":
		return "check that NVIDIA's device plugin runs there"
	case len(sameVendor) > 0:
		return finding.Hint(string(name), all, "ask for what they have: "+finding.List(sameVendor))
	}
	return finding.Hint(string(name), all, "remove the request, or target nodes that have it")
}

func (c *checker) allocatableGPUs(node *corev1.Node) int64 {
	have, _ := c.fleet.Allocatable(node, hardware.ResourceGPU)
	return max(have, c.fleet.Awaited(node, hardware.ResourceGPU)) / 1000
}

// nodesHaveGPUs returns a clause such as "each of the 4 target nodes has 8".
func (c *checker) nodesHaveGPUs(nodes []*corev1.Node, count func(*corev1.Node) int64) string {
	areAlike := !slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return count(node) != count(nodes[0]) })
	if areAlike && len(nodes) > 1 && c.areTheTarget(nodes) {
		return fmt.Sprintf("each of the %d target nodes has %d", len(nodes), count(nodes[0]))
	}
	return c.nodesHave(nodes) + " " + hardware.DescribeGPUs(nodes, count)
}
