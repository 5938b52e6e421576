package cluster

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/node/smi"
	"github.com/gantry-admission/gantry/internal/run/fit"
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

// Facts describes each node, in the inventory's order.
func (n Nodes) Facts() []NodeFacts {
	dra, products := n.DRAGPUs(), n.DRAProducts()
	all := make([]NodeFacts, len(n.Nodes))
	for i, node := range n.Nodes {
		f := NodeFacts{Name: node.Name, ProviderID: node.Spec.ProviderID, Platform: fleet.Platform(node), Serials: map[string]string{}}
		id, err := fleet.ParseProviderID(f.ProviderID)
		if f.Provider, f.InstanceID = id.Provider, id.Instance; err != nil && !errors.Is(err, fleet.ErrNoProviderID) {
			f.ProviderIDError = err.Error()
		}
		if f.Architecture = fleet.Architecture(node.Labels[fleet.LabelGPUProduct]); f.Architecture == "" {
			f.Architecture = fleet.Architecture(products[node.Name])
		}
		f.GPUs, f.GPUSource = fit.GPUs(node, dra)
		if topology := n.NUMA.Topologies[node.Name]; topology != nil {
			f.NUMAPolicy, f.NUMAScope = topology.Policy, topology.Scope
		}
		for key, value := range node.Labels {
			if name, ok := strings.CutPrefix(key, smi.LabelPrefix); ok {
				f.Serials[name] = value
			}
		}
		all[i] = f
	}
	return all
}

// Snapshot returns a nodes file with only what Gantry reads. Each Node has its
// facts beside it, for people and scripts; reading the file ignores them.
func (l *Live) Snapshot(ctx context.Context, nodes Nodes, facts []NodeFacts) (map[string]any, error) {
	var items []any
	var errs []error
	convert := func(typed any) map[string]any {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		errs = append(errs, err)
		return fields
	}
	add := func(kind schema.GroupVersionKind, fields map[string]any) {
		item := unstructured.Unstructured{Object: fields}
		item.SetGroupVersionKind(kind)
		item.SetResourceVersion("")
		items = append(items, fields)
	}
	for i, node := range nodes.Nodes {
		fields := convert(stripNode(node))
		unstructured.RemoveNestedField(fields, "status", "nodeInfo")
		unstructured.RemoveNestedField(fields, "status", "daemonEndpoints")
		fields["facts"] = convert(&facts[i])
		add(nodeKind, fields)
	}
	for _, slice := range nodes.Slices {
		if slices.ContainsFunc(nodes.Nodes, func(n *corev1.Node) bool { return slice.Spec.NodeName != nil && n.Name == *slice.Spec.NodeName }) {
			add(sliceKind, convert(stripSlice(slice)))
		}
	}
	for _, kind := range []schema.GroupVersionKind{topologyKind, schedulerKind} {
		err := l.Each(ctx, kind, "", func(object *unstructured.Unstructured) error {
			object.Object["metadata"] = map[string]any{"name": object.GetName(), "generation": object.GetGeneration()}
			add(kind, object.Object)
			return nil
		})
		if !apierrors.IsForbidden(err) { // the facts then say nothing of NUMA either
			errs = append(errs, err)
		}
	}
	kind := SnapshotKind
	if nodes.SlicesUnknown {
		kind = "List"
	}
	return map[string]any{"apiVersion": "gantry.admission/v1alpha1", "kind": kind, "items": items}, errors.Join(errs...)
}
