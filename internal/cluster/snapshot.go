package cluster

import (
	"cmp"
	"context"
	"errors"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

// SnapshotKind marks a nodes file that has a cluster's ResourceSlices, even if those are none.
const SnapshotKind = "NodeSnapshotList"

// NodeFacts is a node as Gantry sees it.
type NodeFacts struct {
	Name            string `json:"name"`
	Provider        string `json:"provider,omitempty"`
	InstanceID      string `json:"instanceID,omitempty"`
	ProviderID      string `json:"providerID,omitempty"`
	ProviderIDError string `json:"providerIDError,omitempty"`
	Platform        string `json:"platform"`
	Architecture    string `json:"gpuArchitecture,omitempty"`
	GPUs            int64  `json:"gpus,omitempty"`
	GPUSource       string `json:"gpuSource,omitempty"`
	NUMAPolicy      string `json:"numaPolicy,omitempty"`
	NUMAScope       string `json:"numaScope,omitempty"`
	// Serials are gpuid's labels, without their prefix.
	Serials map[string]string `json:"serials,omitempty"`
	// Targeted and DroppedBy are set only for a Workflow.
	Targeted  *bool        `json:"targeted,omitempty"`
	DroppedBy fleet.Filter `json:"droppedBy,omitempty"`
}

// Describe returns the facts of each node, in the inventory's order.
func Describe(inventory fleet.Inventory, numa hardware.NUMA) []NodeFacts {
	dra, products := inventory.DRAGPUs(), inventory.DRAProducts()
	all := make([]NodeFacts, len(inventory.Nodes))
	for i, node := range inventory.Nodes {
		f := NodeFacts{Name: node.Name, ProviderID: node.Spec.ProviderID, Platform: fleet.Platform(node), Serials: map[string]string{}}
		id, err := fleet.ParseProviderID(f.ProviderID)
		f.Provider, f.InstanceID = id.Provider, id.Instance
		if err != nil && !errors.Is(err, fleet.ErrNoProviderID) {
			f.ProviderIDError = err.Error()
		}
		f.Architecture = cmp.Or(fleet.Architecture(node.Labels[fleet.LabelGPUProduct]), fleet.Architecture(products[node.Name]))
		f.GPUs, f.GPUSource = hardware.GPUs(node, dra)
		if topology := numa.Topologies[node.Name]; topology != nil {
			f.NUMAPolicy, f.NUMAScope = topology.Policy, topology.Scope
		}
		for key, value := range node.Labels {
			if name, ok := strings.CutPrefix(key, hardware.SerialLabelPrefix); ok {
				f.Serials[name] = value
			}
		}
		all[i] = f
	}
	return all
}

// Snapshot returns a nodes file with only what Gantry reads. Each Node has its
// facts beside it, for people and scripts; reading the file ignores them.
func (r reader) Snapshot(ctx context.Context, described []NodeFacts) (map[string]any, error) {
	byNode := map[string]*NodeFacts{}
	for i, node := range described {
		byNode[node.Name] = &described[i]
	}
	kind := SnapshotKind
	var items []any
	for _, f := range allFacts {
		if f.offline != nodesFile {
			continue
		}
		objects, err := r.source.list(ctx, f)
		switch {
		case err == nil || isAbsent(err):
		case f == sliceFact:
			kind = "List"
		case !apierrors.IsForbidden(err): // what the caller may not read is unknown to them anyway
			return nil, err
		}
		for _, object := range objects {
			if slice, isSlice := object.(*resourcev1.ResourceSlice); isSlice && slice.Spec.NodeName != nil && byNode[*slice.Spec.NodeName] == nil {
				continue
			}
			item, err := snapshotItem(f, object, byNode)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
	}
	return map[string]any{"apiVersion": SnapshotAPIVersion, "kind": kind, "items": items}, nil
}

func snapshotItem(f *fact, object client.Object, byNode map[string]*NodeFacts) (map[string]any, error) {
	if slice, isSlice := object.(*resourcev1.ResourceSlice); isSlice {
		object = wholeSlice(slice)
	} else if f.keep != nil {
		object = f.keep(object)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	item := unstructured.Unstructured{Object: fields}
	item.SetGroupVersionKind(f.kind)
	item.SetResourceVersion("")
	if f == nodeFact {
		unstructured.RemoveNestedField(fields, "status", "nodeInfo")
		unstructured.RemoveNestedField(fields, "status", "daemonEndpoints")
		fields["facts"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(byNode[object.GetName()])
	}
	return fields, err
}
