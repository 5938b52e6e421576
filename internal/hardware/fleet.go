package hardware

import (
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Fleet is a run's target nodes and what they hold. It is read-only, so
// that one can serve every run with the same target.
type Fleet struct {
	*fleet.Selection
	// Findings are about the choice of nodes.
	Findings []finding.Finding
	// SlicesErr is why the ResourceSlices are not known, where asking again may help.
	SlicesErr error
	// MadeUp says that the nodes only stand for a platform and an architecture.
	MadeUp bool
	// AnyHardware says further that nobody has named those two.
	AnyHardware bool
	// AwaitsAgents says that a device plugin or feature discovery may still be installed.
	AwaitsAgents bool
	// Cluster has every node, for the pods that may leave the target. It is nil where only the target is known.
	Cluster []*corev1.Node

	// advertised and throughDRA count GPUs by node, for those that have any.
	advertised map[string]int64
	throughDRA map[string]int
	classes    func() []Class
}

// NewFleet counts the GPUs of the nodes that the run would use.
func NewFleet(selection *fleet.Selection, inventory fleet.Inventory) *Fleet {
	f := &Fleet{Selection: selection, Findings: selection.Check(), Cluster: inventory.Nodes, advertised: map[string]int64{}, throughDRA: inventory.DRAGPUs()}
	for _, node := range selection.Majority {
		if count, source := GPUs(node, nil); source == "annotation" {
			f.advertised[node.Name] = count
		}
	}
	f.classes = sync.OnceValue(f.sortIntoClasses)
	return f
}

// WholeCluster returns the fleet of a run that has no target.
func WholeCluster(inventory fleet.Inventory) *Fleet {
	nodes := slices.SortedFunc(slices.Values(inventory.Nodes), func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	f := NewFleet(&fleet.Selection{Nodes: nodes, Majority: nodes}, inventory)
	f.Findings = nil
	return f
}

// KnowsHardware reports whether the platform and the GPUs are those of one cluster. The fleet may be nil.
func (f *Fleet) KnowsHardware() bool { return f != nil && len(f.Nodes) > 0 && !f.AnyHardware }

// Gap says why the fleet cannot tell something that real nodes could. The fleet may be nil.
func (f *Fleet) Gap() finding.Gap {
	if f != nil && f.MadeUp {
		return finding.Gap{Cause: finding.NotAsked, Why: "it needs the nodes"}
	}
	return finding.Gap{Cause: finding.Absent, Why: "no node matches its target"}
}

// AwaitingAgents returns the fleet as one whose nodes may still get their agents. The fleet may be nil.
func (f *Fleet) AwaitingAgents() *Fleet {
	if f == nil {
		return nil
	}
	awaiting := *f
	awaiting.AwaitsAgents = true
	return &awaiting
}

// DRAGPUs returns how many GPUs a node publishes in ResourceSlices.
func (f *Fleet) DRAGPUs(node *corev1.Node) int { return f.throughDRA[node.Name] }

// GPUsOf returns a node's GPUs, from whichever source has some.
func (f *Fleet) GPUsOf(node *corev1.Node) int64 {
	count, _ := GPUs(node, f.throughDRA)
	return count
}

// GPUs returns a node's GPUs and where the count comes from, or 0 and "".
func GPUs(node *corev1.Node, dra map[string]int) (count int64, source string) {
	if info, err := ReadNodeDevices(node); err == nil && info.Allocatable.GPUs() > 0 {
		return info.Allocatable.GPUs(), "annotation"
	}
	if allocatable := node.Status.Allocatable[ResourceGPU]; allocatable.Value() > 0 {
		return allocatable.Value(), "allocatable"
	}
	if dra[node.Name] > 0 {
		return int64(dra[node.Name]), "dra"
	}
	return 0, ""
}

// Allocatable returns how much of a resource a node has, in thousandths.
func (f *Fleet) Allocatable(node *corev1.Node, name corev1.ResourceName) (amount int64, known bool) {
	quantity, listed := node.Status.Allocatable[name]
	amount = Thousandths(quantity)
	if name != ResourceGPU {
		return amount, listed || HasKubelet(node)
	}
	advertised := 1000 * f.advertised[node.Name]
	throughDRA := 1000 * int64(f.throughDRA[node.Name])
	switch {
	case advertised > 0 && (!listed || advertised < amount):
		return advertised, true
	case !listed && !HasKubelet(node):
		return throughDRA, throughDRA > 0 || hasOnlyGPUShares(node)
	}
	return amount, true
}

// HasKubelet is false for a node that does not say all that it has, as in a hand-written file or an early snapshot.
// A kubelet always lists CPU, memory and pods.
func HasKubelet(node *corev1.Node) bool {
	_, listsCPU := node.Status.Allocatable[corev1.ResourceCPU]
	_, listsMemory := node.Status.Allocatable[corev1.ResourceMemory]
	_, listsPods := node.Status.Allocatable[corev1.ResourcePods]
	return listsCPU && listsMemory && listsPods
}

func hasOnlyGPUShares(node *corev1.Node) bool {
	for name := range node.Status.Allocatable {
		if name == ResourceGPU+".shared" || strings.HasPrefix(string(name), "nvidia.com/mig-") {
			return true
		}
	}
	return false
}

// MayGainGPUs reports a node that says nothing of GPUs, as it does until its device plugin has started.
func (f *Fleet) MayGainGPUs(node *corev1.Node) bool {
	_, listed := node.Status.Allocatable[ResourceGPU]
	return !listed && HasKubelet(node) && !hasOnlyGPUShares(node) && f.advertised[node.Name] == 0
}

// LabelGPUCount is where GPU feature discovery writes how many GPUs a node has, before any sharing.
const LabelGPUCount = "nvidia.com/gpu.count"

// Awaited returns, in thousandths, the devices of a node whose plugin lists none now, as while that restarts.
func (f *Fleet) Awaited(node *corev1.Node, name corev1.ResourceName) int64 {
	if have, isKnown := f.Allocatable(node, name); have > 0 || !isKnown || !IsExtended(name) {
		return 0
	}
	if capacity := Thousandths(node.Status.Capacity[name]); capacity > 0 || name != ResourceGPU || hasOnlyGPUShares(node) || f.DRAGPUs(node) > 0 {
		return capacity
	}
	count, _ := strconv.ParseUint(node.Labels[LabelGPUCount], 10, 16) // a node without the label has none
	return 1000 * int64(count)
}
