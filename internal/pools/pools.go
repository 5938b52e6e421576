// Package pools knows the nodes that are not there yet: those that Karpenter, the Cluster Autoscaler and
// GKE's ComputeClasses would add, and those that the policy declares. These can prove that a pool will never
// suit a pod. None proves that a node will come, since the cloud may have none.
package pools

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Growth is all that can add nodes to a cluster.
type Growth struct {
	Pools []*Pool
	// Unseen names each source of nodes that cannot be seen into.
	Unseen []string

	daemons func() []corev1.PodSpec
}

// Exists is false for a cluster with no sign of growth.
func (g Growth) Exists() bool { return len(g.Pools)+len(g.Unseen) > 0 }

// Nodes stands for the number of nodes in a pool's limits, as it does in Karpenter's.
const Nodes corev1.ResourceName = "nodes"

// Pool is one source of nodes.
type Pool struct {
	// Kind and Name say what it is, such as a NodePool.
	Kind, Name string
	Machines   []Machine
	// Limits bound the sum of its machines' capacities, and Held is that sum now.
	Limits, Held hardware.Amounts
	// Has is set for a pool that may replace its nodes by others. It reports those.
	Has func(*corev1.Node) bool
	// IsDown says that it adds no node at present.
	IsDown bool
	// IgnoresClaims says that, by default, it adds none for a pod with DRA claims.
	IgnoresClaims bool
}

// String names the pool in a message.
func (p *Pool) String() string { return "the " + p.Kind + " " + finding.Quote(p.Name) }

// Machine is one kind of node that a pool could add.
type Machine struct {
	// Type is its instance type, or "" if that is not known.
	Type   string
	Labels Requirements
	// MayHave reports a label, of those on which Labels is silent, that it could get with any value.
	MayHave func(key string) bool
	Taints  []corev1.Taint
	// Capacity counts against the pool's limits, and pods get the Allocatable. What they do not list is not known.
	Capacity, Allocatable hardware.Amounts
	// ListsDevices says that it has no extended resource but those that are listed.
	ListsDevices bool
}

// Read returns the pools of a cluster. Where the policy declares some, those and Karpenter's are all.
func Read(ctx context.Context, on cluster.Hardware, fleet *hardware.Fleet, declared *hardware.Declared) Growth {
	g := Growth{daemons: sync.OnceValue(func() []corev1.PodSpec { return readDaemons(ctx, on) })}
	hasAutoscaler := sync.OnceValue(func() bool { return MayGrow(ctx, on, fleet.Cluster) })
	if fleet.AwaitsAgents {
		if declared != nil && len(declared.Pools) > 0 || hasAutoscaler() {
			g.Unseen = []string{"a pool that is still to be applied"}
		}
		return g
	}
	ofKarpenter, err := readNodePools(ctx, on, fleet.Cluster)
	g.Pools = ofKarpenter
	isOfFiles := errors.Is(err, answer.ErrNotChecked)
	if workload.IsUnreadable(err) {
		g.Unseen = append(g.Unseen, "Karpenter, whose NodePools could not be read,")
	}
	if errors.Is(err, answer.ErrNoKind) && declared == nil && signOnNodes(fleet.Cluster) == karpenter {
		g.Unseen = append(g.Unseen, "Karpenter, whose NodePools the cluster does not serve,")
	}
	if declared != nil {
		g.Pools = append(g.Pools, declaredPools(declared, fleet.Cluster)...)
		return g
	}
	if isOfFiles && (len(ofKarpenter) > 0 || hasAutoscaler()) {
		g.Unseen = append(g.Unseen, "the cluster's autoscaler")
	}
	g.addComputeClasses(ctx, on)
	g.addNodeGroups(ctx, on, fleet.Cluster)
	return g
}

// MayGrow reports the signs of an autoscaler, without reading its pools.
func MayGrow(ctx context.Context, on cluster.Hardware, nodes []*corev1.Node) bool {
	return signOnNodes(nodes) != "" || on.RunsAutoscaler(ctx)
}

// The autoscalers that leave signs on nodes.
const (
	karpenter         = "Karpenter"
	clusterAutoscaler = "the Cluster Autoscaler"
)

// signs are labels by which each is known.
var signs = [][2]string{
	{"karpenter.sh/provisioner-name", "an earlier Karpenter"}, {"provisioner.cast.ai/managed-by", "CAST AI"},
	{"spotinst.io/node-lifecycle", "Spot Ocean"}, {labelNodePool, karpenter},
}

// signOnNodes names an autoscaler that has been at one of some nodes, or returns "". It names Karpenter last, since that has an API.
func signOnNodes(nodes []*corev1.Node) (autoscaler string) {
	for _, node := range nodes {
		if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasSuffix(taint.Key, "ClusterAutoscaler") }) {
			return clusterAutoscaler
		}
		for _, sign := range signs {
			if node.Labels[sign[0]] != "" && sign[1] != karpenter {
				return sign[1]
			}
		}
		if node.Labels[labelNodePool] != "" {
			autoscaler = karpenter
		}
	}
	return autoscaler
}

// readDaemons returns the pods of the DaemonSets. Without them a machine seems to have more room, which never denies.
func readDaemons(ctx context.Context, from cluster.Reader) (daemons []corev1.PodSpec) {
	objects, _ := from.List(ctx, schema.GroupKind{Group: appsv1.GroupName, Kind: "DaemonSet"}, metav1.NamespaceAll)
	for _, set := range untyped.ConvertAll[appsv1.DaemonSet](objects) {
		workload.UseLimitsAsRequests(&set.Spec.Template.Spec)
		daemons = append(daemons, set.Spec.Template.Spec)
	}
	return daemons
}
