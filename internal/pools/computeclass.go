package pools

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// A pod picks one of GKE's ComputeClasses by a selector. Its nodes then come from that class alone.

const (
	computeClassKind    = "ComputeClass"
	labelComputeClass   = "cloud.google.com/compute-class"
	labelGKEAccelerator = "cloud.google.com/gke-accelerator"
)

type computeClass struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Priorities           []priority `json:"priorities"`
		NodePoolConfig       marks      `json:"nodePoolConfig"`
		WhenUnsatisfiable    string     `json:"whenUnsatisfiable"`
		NodePoolAutoCreation struct {
			Enabled bool `json:"enabled"`
		} `json:"nodePoolAutoCreation"`
	} `json:"spec"`
}

type marks struct {
	NodeLabels map[string]string `json:"nodeLabels"`
	Taints     []corev1.Taint    `json:"taints"`
}

type priority struct {
	NodeLabels  map[string]string `json:"nodeLabels"`
	Taints      []corev1.Taint    `json:"taints"`
	MachineType string            `json:"machineType"`
	GPU         struct {
		Type  string `json:"type"`
		Count int64  `json:"count"`
	} `json:"gpu"`
}

func (g *Growth) addComputeClasses(ctx context.Context, from cluster.Reader) {
	objects, err := from.List(ctx, schema.GroupKind{Group: "cloud.google.com", Kind: computeClassKind}, "")
	if workload.IsUnreadable(err) {
		g.Unseen = append(g.Unseen, "GKE, whose ComputeClasses could not be read,")
	}
	for _, class := range untyped.ConvertAll[computeClass](objects) {
		pool := &Pool{Kind: computeClassKind, Name: class.Name}
		for _, rule := range class.Spec.Priorities {
			pool.Machines = append(pool.Machines, class.machineOf(rule))
		}
		// Without the first, the priorities bound nothing. Without the second, the nodes are those of pools that were made by hand.
		if class.Spec.WhenUnsatisfiable != "DoNotScaleUp" || !class.Spec.NodePoolAutoCreation.Enabled || len(pool.Machines) == 0 {
			pool.Machines = append(pool.Machines, class.machineOf(priority{}))
		}
		g.Pools = append(g.Pools, pool)
	}
}

// machineOf has no taint for the class or for GPUs, since GKE's admission adds their tolerations.
func (c computeClass) machineOf(rule priority) Machine {
	machine, isListed := fromTable(rule.MachineType)
	if !isListed && rule.GPU.Count > 0 {
		machine.Allocatable = hardware.Amounts{hardware.ResourceGPU: rule.GPU.Count * 1000}
	}
	common := c.Spec.NodePoolConfig
	machine.Labels = machine.Labels.WithLabels(labels.Merge(common.NodeLabels, rule.NodeLabels)).With(in(labelComputeClass, c.Name))
	if rule.GPU.Type != "" {
		machine.Labels = machine.Labels.With(in(labelGKEAccelerator, rule.GPU.Type))
	}
	machine.Taints = slices.Concat(common.Taints, rule.Taints)
	// For a selector on any other label GKE may make a pool of its own.
	machine.MayHave = func(key string) bool { return key != corev1.LabelHostname }
	return machine
}

// classOf returns the ComputeClass that some pods pick, or nil.
func (g Growth) classOf(ask Ask) *Pool {
	for _, pool := range g.Pools {
		picksOther := func(selection Requirements) bool {
			picked, _ := selection.values(labelComputeClass)
			return !slices.Equal(picked, []string{pool.Name})
		}
		if pool.Kind == computeClassKind && len(ask.Selections) > 0 && !slices.ContainsFunc(ask.Selections, picksOther) {
			return pool
		}
	}
	return nil
}

// poolsFor leaves out the classes that some pods do not pick. The class "default" may be that of any pod.
func (g Growth) poolsFor(ask Ask) []*Pool {
	if class := g.classOf(ask); class != nil {
		return []*Pool{class}
	}
	return slices.DeleteFunc(slices.Clone(g.Pools), func(pool *Pool) bool { return pool.Kind == computeClassKind && pool.Name != "default" })
}

// UnseenFor returns the sources that cannot be seen into, and that could add a node for some pods.
func (g Growth) UnseenFor(ask Ask) []string {
	anyMachine := Machine{MayHave: func(key string) bool { return key != corev1.LabelHostname }}
	if g.classOf(ask) != nil || !slices.ContainsFunc(ask.Selections, func(selection Requirements) bool { return anyMachine.unmet(selection) == "" }) {
		return nil
	}
	return g.Unseen
}
