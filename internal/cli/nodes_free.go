package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
)

// freeGPUs returns those of each node that no pod holds. It is nil where the pods cannot be read, and lacks the nodes whose GPUs DRA hands out.
func freeGPUs(ctx context.Context, live *cluster.Live, nodes []*corev1.Node) map[string]int64 {
	occupants, err := live.Occupants(ctx)
	if err != nil {
		return nil
	}
	free := map[string]int64{}
	for _, node := range nodes {
		taken := hardware.Amounts{}
		for _, occupant := range occupants.On(node.Name) {
			occupant.AddTo(taken)
		}
		switch gpus := hardware.AllocatableGPUs(node); {
		case gpus == 0:
		case node.Spec.Unschedulable || hardware.IsDown(node):
			free[node.Name] = 0
		default:
			free[node.Name] = max(0, gpus-taken[hardware.ResourceGPU]/1000)
		}
	}
	return free
}

// printGPUTypes sums the nodes up by their kind of GPU.
func printGPUTypes(w io.Writer, all []cluster.NodeFacts, free map[string]int64) {
	byType := map[string][]cluster.NodeFacts{}
	for _, node := range all {
		if node.GPUs > 0 {
			name := cmp.Or(node.Architecture, "unknown")
			byType[name] = append(byType[name], node)
		}
	}
	if len(byType) == 0 {
		return
	}
	rows := [][]string{{}, {"GPU", "NODES", "GPUS", "FREE", "WHOLE-FREE-NODES"}}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		rows = append(rows, append([]string{name}, sumUp(byType[name], free)...))
	}
	printTable(w, rows)
}

func sumUp(nodes []cluster.NodeFacts, free map[string]int64) (cells []string) {
	var gpus, allFree, wholeNodes int64
	isKnown := false
	for _, node := range nodes {
		onNode, isListed := free[node.Name]
		gpus, allFree, isKnown = gpus+node.GPUs, allFree+onNode, isKnown || isListed
		if onNode >= node.GPUs {
			wholeNodes++
		}
	}
	if !isKnown {
		return []string{fmt.Sprint(len(nodes)), fmt.Sprint(gpus), "-", "-"}
	}
	return []string{fmt.Sprint(len(nodes)), fmt.Sprint(gpus), fmt.Sprint(allFree), fmt.Sprint(wholeNodes)}
}
