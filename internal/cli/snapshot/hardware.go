package snapshot

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// addHardware takes the objects of `gantry nodes -o yaml`, as they are when all is well and nothing runs.
func (s *Snapshot) addHardware(ctx context.Context, live *cluster.Live) error {
	inventory, err := live.Inventory(ctx)
	if err != nil {
		return err
	}
	nodes, err := live.Snapshot(ctx, cluster.Describe(inventory, live.NUMA(ctx)))
	if err != nil {
		return err
	}
	if nodes["kind"] == cluster.SnapshotKind {
		s.Kinds[cluster.SliceKind.String()] = cluster.Listed
	}
	for _, item := range untyped.ObjectsAt(nodes, "items") {
		unstructured.RemoveNestedField(item, "metadata", "generation")
		unstructured.RemoveNestedField(item, "spec", "config")
		settleNode(item)
		settleZones(item)
		s.Items = append(s.Items, item)
	}
	_, err = live.List(ctx, workload.DeviceClassKind, "")
	return s.cover(workload.DeviceClassKind, cluster.Listed, err)
}

func settleNode(node map[string]any) {
	if node["kind"] != "Node" {
		return
	}
	delete(node, "facts")
	unstructured.RemoveNestedField(node, "metadata", "labels", "nvidia.com/gfd.timestamp")
	status, spec := untyped.Child(node, "status"), untyped.Child(node, "spec")
	for name, amount := range fieldpath.At[map[string]any](status, "capacity") { // those of a device plugin that is restarting
		untyped.Child(status, "allocatable")[name] = amount
	}
	delete(status, "capacity")
	delete(status, "conditions")
	lasting := slices.DeleteFunc(untyped.ObjectsAt(spec, "taints"), func(taint map[string]any) bool {
		return hardware.IsPassing(corev1.Taint{Key: fieldpath.At[string](taint, "key")})
	})
	delete(spec, "taints")
	if len(lasting) > 0 {
		spec["taints"] = eachWithOnly(lasting, "key", "value", "effect")
	}
}

// settleZones empties the NUMA zones of a NodeResourceTopology.
func settleZones(topology map[string]any) {
	for _, zone := range untyped.ObjectsAt(topology, "zones") {
		for _, resource := range untyped.ObjectsAt(zone, "resources") {
			resource["available"] = resource["allocatable"]
		}
	}
	if attributes, has := topology["attributes"].([]any); has {
		topology["attributes"] = slices.DeleteFunc(attributes, func(attribute any) bool { return untyped.NameOf(attribute) == "nodeTopologyPodsFingerprint" })
	}
}
