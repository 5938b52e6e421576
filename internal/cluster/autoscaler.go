package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// snapshotAutoscaled is the key by which a snapshot says that its cluster runs an autoscaler.
const snapshotAutoscaled = "autoscaled"

var (
	karpenterPools = schema.GroupVersionKind{Group: "karpenter.sh", Kind: "NodePool"}
	// autoscalerNamespaces are where the Cluster Autoscaler keeps its status, also on GKE, AKS and OpenShift.
	autoscalerNamespaces = []string{"kube-system", "openshift-machine-api", "cluster-autoscaler"}
)

// RunsAutoscaler looks for Karpenter's API and the Cluster Autoscaler's status. Where a call fails, there may be one.
func (l *Live) RunsAutoscaler(ctx context.Context) bool {
	runs, _ := memoizeForCLI(l, "autoscaler", func() (bool, error) {
		answers := []error{l.Serves(ctx, karpenterPools)}
		for _, namespace := range autoscalerNamespaces {
			_, err := l.Get(ctx, schema.GroupKind{Kind: "ConfigMap"}, namespace, "cluster-autoscaler-status")
			answers = append(answers, err)
		}
		return slices.ContainsFunc(answers, func(err error) bool { return !isAbsent(err) }), nil
	})
	return runs
}

// Snapshot also says whether the cluster runs an autoscaler.
func (l *Live) Snapshot(ctx context.Context, described []NodeFacts) (map[string]any, error) {
	snapshot, err := l.reader.Snapshot(ctx, described)
	if err == nil && l.RunsAutoscaler(ctx) {
		snapshot[snapshotAutoscaled] = true
	}
	return snapshot, err
}
