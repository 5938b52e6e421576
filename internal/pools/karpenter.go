package pools

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

const (
	karpenterGroup = "karpenter.sh"
	labelNodePool  = karpenterGroup + "/nodepool"
)

// nodePool is what is read of one.
type nodePool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas *int64              `json:"replicas"`
		Limits   corev1.ResourceList `json:"limits"`
		Template struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Spec     struct {
				Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
				Taints       []corev1.Taint                   `json:"taints"`
				NodeClassRef struct {
					Group string `json:"group"`
				} `json:"nodeClassRef"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		Resources  corev1.ResourceList `json:"resources"`
		Conditions []metav1.Condition  `json:"conditions"`
	} `json:"status"`
}

// cloudOf has the cloud of each group of node classes.
var cloudOf = map[string]string{"karpenter.k8s.aws": "aws", "eks.amazonaws.com": "aws", "karpenter.azure.com": "azure", "karpenter.k8s.gcp": "gcp"}

// readNodePools returns those that it knows also with an error.
func readNodePools(ctx context.Context, from cluster.Reader, nodes []*corev1.Node) (pools []*Pool, _ error) {
	objects, err := from.List(ctx, schema.GroupKind{Group: karpenterGroup, Kind: "NodePool"}, "")
	written := untyped.ConvertAll[nodePool](objects)
	if len(written) < len(objects) {
		err = errors.New("a NodePool cannot be read")
	}
	if len(written) == 0 {
		return nil, err
	}
	types := typesOf(slices.Concat(nodes, readNodeClaims(ctx, from)))
	overlays, overlaysErr := from.List(ctx, schema.GroupKind{Group: karpenterGroup, Kind: "NodeOverlay"}, "")
	for _, p := range written {
		if p.DeletionTimestamp == nil {
			pools = append(pools, p.pool(types, nodes, len(overlays) > 0 || workload.IsUnreadable(overlaysErr)))
		}
	}
	return pools, err
}

// readNodeClaims returns the nodes that are on their way. Without them fewer sizes are known.
func readNodeClaims(ctx context.Context, from cluster.Reader) (coming []*corev1.Node) {
	objects, _ := from.List(ctx, schema.GroupKind{Group: karpenterGroup, Kind: "NodeClaim"}, "")
	for _, claim := range objects {
		node := &corev1.Node{}
		node.Labels = (&unstructured.Unstructured{Object: claim}).GetLabels()
		status := map[string]any{"allocatable": fieldpath.At[any](claim, "status", "allocatable")}
		if untyped.Convert(status, &node.Status) == nil && len(node.Status.Allocatable) > 0 {
			coming = append(coming, node)
		}
	}
	return coming
}

// typesOf groups some nodes by their instance type.
func typesOf(nodes []*corev1.Node) map[string][]*corev1.Node {
	byType := map[string][]*corev1.Node{}
	for _, node := range nodes {
		if name := node.Labels[corev1.LabelInstanceTypeStable]; name != "" {
			byType[name] = append(byType[name], node)
		}
	}
	return byType
}

func (p nodePool) has(node *corev1.Node) bool { return node.Labels[labelNodePool] == p.Name }

// pool takes the nodes by their type. An overlay may give any type further extended resources.
func (p nodePool) pool(types map[string][]*corev1.Node, nodes []*corev1.Node, hasOverlays bool) *Pool {
	pool := &Pool{
		Kind: "NodePool", Name: p.Name, Has: p.has, IgnoresClaims: true,
		Limits: hardware.AmountsOf(p.Spec.Limits), Held: hardware.AmountsOf(p.Status.Resources),
		IsDown: len(p.Status.Conditions) > 0 && !meta.IsStatusConditionTrue(p.Status.Conditions, "Ready"),
	}
	if p.Spec.Replicas != nil {
		pool.Limits = hardware.Amounts{Nodes: *p.Spec.Replicas * 1000}
	}
	pool.Held[Nodes] = max(pool.Held[Nodes], 1000*int64(len(nodesWhere(nodes, p.has))))

	template := p.Spec.Template
	bounds := Requirements{}.WithLabels(template.Metadata.Labels).With(template.Spec.Requirements...).With(in(labelNodePool, p.Name))
	other := Machine{Labels: bounds, MayHave: p.mayHave, Taints: template.Spec.Taints}
	known := p.knownTypes(types, bounds)
	for _, machine := range known {
		machine.Labels, machine.MayHave, machine.Taints = bounds.and(machine.Labels), other.MayHave, other.Taints
		if hasOverlays {
			machine.ListsDevices, machine.Allocatable = false, maps.Clone(machine.Allocatable)
			delete(machine.Allocatable, hardware.ResourceGPU)
		}
		if machine.Labels.conflict() == "" {
			pool.Machines = append(pool.Machines, machine)
		}
	}
	other.Labels = bounds.With(p.otherThan(known)...)
	if other.Labels.conflict() == "" {
		pool.Machines = append(pool.Machines, other)
	}
	return pool
}

func nodesWhere(nodes []*corev1.Node, holds func(*corev1.Node) bool) []*corev1.Node {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !holds(node) })
}

// mayHave reports the labels that Karpenter knows before a node boots. It makes no node for a selector on any other.
func (p nodePool) mayHave(key string) bool {
	prefix, _, _ := strings.Cut(key, "/")
	return isStandard(key) || strings.Contains(prefix, "karpenter") ||
		isOfDomain(key, p.Spec.Template.Spec.NodeClassRef.Group, "k8s.aws", "kubernetes.azure.com", "cloud.google.com")
}

func (p nodePool) cloud() string { return cloudOf[p.Spec.Template.Spec.NodeClassRef.Group] }

// knownTypes returns a machine for each type whose size is known, and that the pool's cloud has.
func (p nodePool) knownTypes(types map[string][]*corev1.Node, bounds Requirements) (known []Machine) {
	names := sets.KeySet(types)
	named, _ := bounds.values(corev1.LabelInstanceTypeStable)
	for _, row := range table() {
		if row.cloud == p.cloud() || slices.Contains(named, row.name) {
			names.Insert(row.name)
		}
	}
	for _, name := range sets.List(names) {
		machine, isListed := fromTable(name)
		if nodes := types[name]; len(nodes) > 0 {
			machine = p.like(nodes, machine, isListed)
		}
		known = append(known, machine)
	}
	return known
}

// like takes only the CPUs, the memory and the GPUs from the nodes of other pools, whose disks and agents may differ.
func (p nodePool) like(nodes []*corev1.Node, listed Machine, isListed bool) Machine {
	own := nodesWhere(nodes, p.has)
	machine := like(nodes)
	if len(own) > 0 {
		machine = like(own)
	} else {
		if _, hasGPUs := machine.Allocatable[hardware.ResourceGPU]; machine.ListsDevices && !hasGPUs {
			machine.Allocatable[hardware.ResourceGPU] = 0
		}
		machine.ListsDevices = false
		maps.DeleteFunc(machine.Allocatable, func(name corev1.ResourceName, _ int64) bool {
			return name != corev1.ResourceCPU && name != corev1.ResourceMemory && !hardware.IsExtended(name)
		})
	}
	maps.DeleteFunc(machine.Labels, func(key string, _ []corev1.NodeSelectorRequirement) bool { return !describesType(key) })
	if isListed {
		// Karpenter goes by the cloud's count, however the GPUs of a node are shared later.
		machine.Labels, machine.Allocatable[hardware.ResourceGPU] = listed.Labels, listed.Allocatable[hardware.ResourceGPU]
	}
	return machine
}

// otherThan returns what holds for every type that is not among the known ones.
func (p nodePool) otherThan(known []Machine) []corev1.NodeSelectorRequirement {
	var types, families []string
	for _, machine := range known {
		types = append(types, machine.Type)
	}
	for _, row := range table() {
		if family, _, _ := strings.Cut(row.name, "."); row.cloud == "aws" && p.cloud() == "aws" {
			families = append(families, family)
		}
	}
	others := []corev1.NodeSelectorRequirement{notIn(corev1.LabelInstanceTypeStable, types...)}
	for _, prefix := range awsPrefixes {
		others = append(others, notIn(prefix+"family", families...))
	}
	return others
}
