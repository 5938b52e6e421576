// Package fit judges whether the pods of a run can be placed on its target
// nodes. Data that is missing or unreadable means unknown, and never denies.
package fit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/node/devices"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// Fleet is a Workflow's target nodes and what they hold. It is read-only, so
// that one can serve every Workflow with the same target.
type Fleet struct {
	*fleet.Selection
	// Findings are about the choice of nodes.
	Findings []finding.Finding
	// SlicesErr is why the ResourceSlices are not known, where asking again may help.
	SlicesErr error
	// MadeUp says that the nodes only stand for a platform and an architecture.
	MadeUp bool

	byGPUs map[int64][]*corev1.Node // 0 is unknown
}

// NewFleet counts the GPUs of the nodes that the run would use.
func NewFleet(selection *fleet.Selection, inventory fleet.Inventory) *Fleet {
	f := &Fleet{Selection: selection, Findings: selection.Check(), byGPUs: map[int64][]*corev1.Node{}}
	dra := inventory.DRAGPUs()
	for _, node := range selection.Majority {
		count, _ := GPUs(node, dra)
		f.byGPUs[count] = append(f.byGPUs[count], node)
	}
	return f
}

// GPUs returns a node's GPUs and where the count comes from, or 0 and "".
func GPUs(node *corev1.Node, dra map[string]int) (count int64, source string) {
	if info, err := devices.ReadNode(node); err == nil && info.Allocatable.GPUs() > 0 {
		return info.Allocatable.GPUs(), "annotation"
	}
	if allocatable := node.Status.Allocatable[devices.ResourceGPU]; allocatable.Value() > 0 {
		return allocatable.Value(), "allocatable"
	}
	if dra[node.Name] > 0 {
		return int64(dra[node.Name]), "dra"
	}
	return 0, ""
}

// Check judges those pods of a run that must go on these nodes.
func (f *Fleet) Check(r *run.Run, pods []*run.Pod, numa NUMA) []finding.Finding {
	if len(f.Majority) == 0 || f.MadeUp {
		return nil // workflow.no-nodes says so, or nothing is known
	}
	var found []finding.Finding
	suitable, limit := len(f.Majority), ""
	for _, pod := range pods {
		found = append(found, numa.checkScheduler(pod)...)
		need := gpusOf(pod, r.Dependencies)
		nodes := f.withGPUs(need.count)
		if nodes.len() == 0 {
			found = append(found, finding.New(finding.FitGPUs, need.path, "a pod of job %s asks for %d GPUs, and the target nodes have %s; ask for fewer, or target larger nodes",
				finding.Quote(pod.Job), need.count, f.describeGPUs()))
			suitable = -1
			continue
		}
		aligned, faults := numa.check(pod, nodes)
		found = append(found, faults...)
		switch {
		case aligned == 0:
			suitable = -1
		case pod.Trains && aligned < suitable && aligned < nodes.len():
			suitable, limit = aligned, " with a NUMA zone that can hold the pod"
		case pod.Trains && aligned < suitable:
			suitable, limit = aligned, fmt.Sprintf(" with %d GPUs (they have %s)", need.count, f.describeGPUs())
		}
	}
	size := fieldpath.At[int64](r.Spec, "trainer", "numNodes")
	if suitable >= 0 && size > int64(suitable) {
		found = append(found, finding.New(finding.FitNodeCount, r.Path.Child("trainer", "numNodes"),
			"is %d, and the target has %s%s; lower it, or add nodes before the run starts", size, plural(suitable, "node"), limit))
	}
	return found
}

// groups is a set of nodes that is cheap to make, however many there are.
type groups [][]*corev1.Node

func (g groups) len() (n int) {
	for _, nodes := range g {
		n += len(nodes)
	}
	return n
}

func (f *Fleet) withGPUs(need int64) (nodes groups) {
	for _, count := range slices.Sorted(maps.Keys(f.byGPUs)) {
		if count == 0 || count >= need {
			nodes = append(nodes, f.byGPUs[count])
		}
	}
	return nodes
}

func (f *Fleet) describeGPUs() string {
	var parts []string
	for _, count := range slices.Backward(slices.Sorted(maps.Keys(f.byGPUs))) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d on %s", count, plural(len(f.byGPUs[count]), "node")))
		}
	}
	return strings.Join(parts, ", ")
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
