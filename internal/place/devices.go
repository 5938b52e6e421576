package place

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/klog/v2"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const (
	// maxAllocations bounds the nodes on which the scheduler's allocator is tried for one pod, and allocationTime all of those tries.
	maxAllocations = 128
	allocationTime = time.Second
	// maxPodsOnNode bounds the pods that are given their devices on one node. A node with room for that many has room for all.
	maxPodsOnNode = 16
)

var (
	selectors = cel.NewCache(32, cel.Features{EnableConsumableCapacity: true})
	// draFeatures are all that let a claim be met, since a cluster without one drops its fields.
	draFeatures = structured.Features{
		AdminAccess: true, ConsumableCapacity: true, DeviceTaints: true, PartitionableDevices: true, PrioritizedList: true,
		DeviceBindingAndStatus: true,
	}
)

// roomByDevices returns how many pods get their devices on a node. Nodes of a shape that has room are taken to have it too.
func (c *checker) roomByDevices(wanted *claims, node *corev1.Node, now bool) int {
	if gpus := int64(c.fleet.DRAGPUs(node)); wanted.classes == nil {
		// Without the classes only whole GPUs can be counted.
		if gpus == 0 {
			gpus, _ = hardware.GPUs(node, nil)
		}
		if gpus == 0 || wanted.gpus == 0 {
			return unlimited
		}
		return int(gpus / wanted.gpus)
	}
	own := allocation{node: node.Name, now: now && wanted.devices.Allocated.Len() > 0}
	if room, known := wanted.rooms[own]; known {
		return room
	}
	alike := allocation{shape: wanted.devices.Shape(node.Name)}
	if room := wanted.rooms[alike]; room > 0 && !own.now {
		return room
	}
	if wanted.tries == maxAllocations {
		wanted.unproven = true
		if own.now {
			return max(1, wanted.rooms[alike]) // a node that was not tried is not called busy
		}
		return wanted.rooms[alike]
	}
	wanted.tries++
	room := wanted.allocate(c.ctx, node, own.now)
	wanted.rooms[own] = room
	if !own.now {
		wanted.rooms[alike] = room
	}
	return room
}

// allocation is a try on one node, or on those of a shape.
type allocation struct {
	node, shape string
	now         bool
}

// allocate runs the scheduler's allocator for one pod after another. Where that fails to decide, nothing is held against the node.
func (w *claims) allocate(ctx context.Context, node *corev1.Node, now bool) int {
	ctx, cancel := context.WithDeadline(klog.NewContext(ctx, logr.Discard()), w.deadline)
	defer cancel()
	state := structured.AllocatedState{AllocatedDevices: sets.New[structured.DeviceID]()}
	if now {
		state.AllocatedDevices = w.devices.Allocated.Clone()
	}
	for room := range min(w.pods, maxPodsOnNode) {
		allocator, err := structured.NewAllocator(ctx, draFeatures, state, w.classes, w.devices.Slices(node.Name), selectors)
		var results []resourcev1.AllocationResult
		if err == nil {
			results, err = allocator.Allocate(ctx, node, w.ofOnePod)
		}
		if err != nil && !errors.Is(err, structured.ErrFailedAllocationOnNode) {
			if room == 0 {
				w.err = err
			}
			return unlimited
		}
		if len(results) == 0 {
			return room
		}
		for _, result := range results {
			state.AllocatedDevices.Insert(hardware.HeldDevices(&result)...)
		}
	}
	return unlimited
}

func (a attempt) lacksDevices(set *podSet, wanted *claims, nodes []*corev1.Node) finding.Finding {
	gpus := func(node *corev1.Node) int64 {
		if count := a.fleet.DRAGPUs(node); count > 0 || wanted.classes != nil {
			return int64(count)
		}
		count, _ := hardware.GPUs(node, nil)
		return count
	}
	var f finding.Finding
	switch have := gpus(nodes[0]); {
	case a.now:
		f = finding.New(finding.FitBusy, wanted.path, "a pod of %s claims %s, and %s too few of them free now; wait for other pods to end, or target other nodes",
			set, wanted.describe(), a.nodesHave(nodes))
	case 0 < have && have < wanted.gpus:
		f = finding.New(finding.FitGPUs, wanted.gpusPath, "a pod of %s asks for %d GPUs, and %s; ask for fewer, or target larger nodes",
			set, wanted.gpus, a.nodesHaveGPUs(nodes, gpus))
	default:
		f = finding.New(finding.FitDevices, wanted.path,
			"a pod of %s claims %s, and %s no devices that meet that (%s); change the count or the selectors, or target other nodes",
			set, wanted.describe(), a.nodesHave(nodes), describeSlices(nodes[0], wanted.devices.Slices(nodes[0].Name)))
	}
	return f.UnknownIf(wanted.unproven)
}

func describeSlices(node *corev1.Node, published []*resourcev1.ResourceSlice) string {
	byDriver := map[string]int{}
	for _, slice := range published {
		byDriver[slice.Spec.Driver] += len(slice.Spec.Devices)
	}
	var parts []string
	for _, driver := range slices.Sorted(maps.Keys(byDriver)) {
		parts = append(parts, fmt.Sprintf("%d of %s", byDriver[driver], driver))
	}
	return finding.Quote(node.Name) + " publishes " + cmp.Or(strings.Join(parts, ", "), "none")
}
