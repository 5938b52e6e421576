package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// snapshotAutoscaled is the key by which a snapshot says that its cluster runs an autoscaler.
const snapshotAutoscaled = "autoscaled"

// AutoscalerStatusName is that of the ConfigMap which the Cluster Autoscaler keeps in its own namespace.
const AutoscalerStatusName = "cluster-autoscaler-status"

var configMapKind = schema.GroupKind{Kind: "ConfigMap"}

// poolKinds are served only where something makes nodes from them.
var poolKinds = []schema.GroupVersionKind{{Group: "karpenter.sh", Kind: "NodePool"}, {Group: "cloud.google.com", Kind: "ComputeClass"}}

// RunsAutoscaler looks for the APIs of pools, and for the Cluster Autoscaler's status. Where a call fails, there may be one.
func (l *Live) RunsAutoscaler(ctx context.Context) bool {
	if slices.ContainsFunc(poolKinds, func(kind schema.GroupVersionKind) bool { return !isAbsent(l.Serves(ctx, kind)) }) {
		return true
	}
	texts, err := l.AutoscalerStatus(ctx)
	return len(texts) > 0 || err != nil
}

// AutoscalerStatus asks for a list of one name, which RBAC can allow without any other ConfigMap.
func (l *Live) AutoscalerStatus(ctx context.Context) ([]string, error) {
	return memoizeForCLI(l, "autoscaler", func() ([]string, error) {
		request := l.api.Get().AbsPath("/api/v1/configmaps").Param("fieldSelector", "metadata.name="+AutoscalerStatusName)
		page, err := l.read(ctx, request, untyped.DecodedSize)
		return statusTexts(untyped.ObjectsAt(page, "items")), err
	})
}

func statusTexts(configMaps []map[string]any) (texts []string) {
	for _, configMap := range configMaps {
		texts = append(texts, fieldpath.At[string](configMap, "data", "status"))
	}
	return texts
}

// AutoscalerStatus returns those among the files, and that of a snapshot.
func (o *Offline) AutoscalerStatus(context.Context) ([]string, error) {
	found := o.named(configMapKind, AutoscalerStatusName)
	if o.nodes.recorded != nil {
		found = append(found, o.nodes.recorded.objects.named(configMapKind, AutoscalerStatusName)...)
	}
	return statusTexts(found), nil
}

// Snapshot also says whether the cluster runs an autoscaler.
func (l *Live) Snapshot(ctx context.Context, described []NodeFacts) (map[string]any, error) {
	snapshot, err := l.reader.Snapshot(ctx, described)
	if err == nil && l.RunsAutoscaler(ctx) {
		snapshot[snapshotAutoscaled] = true
	}
	return snapshot, err
}
