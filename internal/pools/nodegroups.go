package pools

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The Cluster Autoscaler publishes only the names and the sizes of its groups. A new node is taken to be like those that exist.

type autoscalerStatus struct {
	NodeGroups []nodeGroup `json:"nodeGroups"`
}

type nodeGroup struct {
	Name   string `json:"name"`
	Health struct {
		Target  int64 `json:"cloudProviderTarget"`
		MaxSize int64 `json:"maxSize"`
	} `json:"health"`
	ScaleUp struct {
		Status string `json:"status"`
	} `json:"scaleUp"`
}

// AutoscalerSettings returns the key of a Cluster Autoscaler's status and its groups' sizes. It returns nil for any other ConfigMap.
func AutoscalerSettings(configMap *unstructured.Unstructured) (key string, settings map[string]any) {
	const statusKey = "status"
	var status autoscalerStatus
	if configMap.GetName() != cluster.AutoscalerStatusName || yaml.Unmarshal([]byte(fieldpath.At[string](configMap.Object, "data", statusKey)), &status) != nil {
		return "", nil
	}
	for i := range status.NodeGroups {
		status.NodeGroups[i].ScaleUp.Status = "" // which changes by the minute
	}
	return statusKey, untyped.From(&status)
}

const labelGKEPool = "cloud.google.com/gke-nodepool"

// groupLabels have, on a node, a name that is a part of its group's.
var groupLabels = []string{"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name", labelGKEPool, "kubernetes.azure.com/agentpool", "kops.k8s.io/instancegroup"}

func groupOf(node *corev1.Node) string {
	for _, key := range groupLabels {
		if name := node.Labels[key]; name != "" {
			return name
		}
	}
	return ""
}

func (g *Growth) addNodeGroups(ctx context.Context, on cluster.Hardware, nodes []*corev1.Node) {
	texts, err := on.AutoscalerStatus(ctx)
	if workload.IsUnreadable(err) {
		g.Unseen = append(g.Unseen, "a Cluster Autoscaler, whose status could not be looked for,")
	}
	if sign := signOnNodes(nodes); sign != "" && sign != karpenter && (sign != clusterAutoscaler || len(texts) == 0) {
		g.Unseen = append(g.Unseen, sign)
	}
	nodes = nodesWhere(nodes, func(node *corev1.Node) bool { return node.Labels[labelNodePool] == "" })
	for _, text := range texts {
		var status autoscalerStatus
		if yaml.Unmarshal([]byte(text), &status) != nil || len(status.NodeGroups) == 0 {
			g.Unseen = append(g.Unseen, clusterAutoscaler+", whose status lists no groups,")
		}
		for _, group := range status.NodeGroups {
			g.addNodeGroup(group, nodes)
		}
	}
	// Its status is there whenever any pool of the cluster can grow.
	if len(texts) > 0 && slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return node.Labels[labelGKEPool] != "" }) {
		g.Unseen = append(g.Unseen, "GKE, which may create pools on demand,")
	}
}

// addNodeGroup takes the nodes whose label is in the group's name, or else all of them.
func (g *Growth) addNodeGroup(group nodeGroup, nodes []*corev1.Node) {
	own := nodesWhere(nodes, func(node *corev1.Node) bool {
		name := groupOf(node)
		return name != "" && (group.Name == name || strings.Contains(group.Name, "-"+name+"-"))
	})
	likely := own
	if len(own) == 0 {
		likely = nodes
	}
	switch {
	case group.Health.MaxSize <= group.Health.Target && group.Health.Target <= int64(len(likely)):
	case len(likely) == 0 || group.Health.Target == 0 && len(own) == 0:
		g.Unseen = append(g.Unseen, fmt.Sprintf("the Cluster Autoscaler's group %s, which has no node now,", finding.Quote(path.Base(group.Name))))
	default:
		held := min(group.Health.Target, int64(len(likely))) // the others are on their way
		g.Pools = append(g.Pools, &Pool{
			Kind: "node group", Name: path.Base(group.Name), Machines: likeNodes(likely), IsDown: group.ScaleUp.Status == "Backoff",
			Limits: hardware.Amounts{Nodes: group.Health.MaxSize * 1000}, Held: hardware.Amounts{Nodes: held * 1000},
		})
	}
}
