package cluster

// A node is about 11 KB, and Gantry reads little more than its labels.

import (
	"context"
	"maps"
	"reflect"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/gantry-admission/gantry/internal/node/devices"
)

const nodesPerPage = 200

// newInformer lists nodes page by page and strips each page as it comes. An
// informer on its own holds the whole list before it transforms any of it.
func newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, isNode := example.(*corev1.Node); isNode {
		whole := toolscache.ToListerWatcherWithContext(source)
		source = &toolscache.ListWatch{
			WatchFuncWithContext: whole.WatchWithContext,
			ListWithContextFunc: func(ctx context.Context, opts metav1.ListOptions) (runtime.Object, error) {
				opts.ResourceVersion, opts.Limit = "", nodesPerPage // with a version, the API server ignores the limit
				page, err := whole.ListWithContext(ctx, opts)
				if nodes, ok := page.(*corev1.NodeList); ok && err == nil {
					for i := range nodes.Items {
						nodes.Items[i] = *stripNode(&nodes.Items[i])
					}
				}
				return page, err
			},
		}
	}
	return toolscache.NewSharedIndexInformer(source, example, resync, indexers)
}

// stripNode keeps what selection and fit read. The nodes of a pool repeat most
// of their labels, so the text is shared.
func stripNode(node *corev1.Node) *corev1.Node {
	if node.UID == "" {
		return node // it has been stripped already, or is a bookmark
	}
	stripped := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: make(map[string]string, len(node.Labels))},
		Spec:       corev1.NodeSpec{ProviderID: node.Spec.ProviderID, Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status:     corev1.NodeStatus{Allocatable: gpusAndFabric(node.Status.Allocatable)},
	}
	for key, value := range node.Labels {
		stripped.Labels[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	if value, ok := node.Annotations[devices.Annotation]; ok {
		stripped.Annotations = map[string]string{devices.Annotation: value}
	}
	return stripped
}

// sameNode compares two stripped nodes, apart from their versions.
func sameNode(a, b *corev1.Node) bool {
	rest := *b
	rest.ResourceVersion, rest.Labels = a.ResourceVersion, a.Labels // reflection is slow on a hundred labels
	return maps.Equal(a.Labels, b.Labels) && reflect.DeepEqual(a, &rest)
}

// gpusAndFabric is all of a node's allocatable that is read.
func gpusAndFabric(allocatable corev1.ResourceList) corev1.ResourceList {
	kept := corev1.ResourceList{}
	for _, name := range []corev1.ResourceName{devices.ResourceGPU, "vpc.amazonaws.com/efa"} {
		if amount, ok := allocatable[name]; ok {
			kept[name] = amount
		}
	}
	return kept
}

func stripSlice(slice *resourcev1.ResourceSlice) *resourcev1.ResourceSlice {
	stripped := &resourcev1.ResourceSlice{
		ObjectMeta: metav1.ObjectMeta{Name: slice.Name, ResourceVersion: slice.ResourceVersion},
		Spec:       resourcev1.ResourceSliceSpec{Driver: slice.Spec.Driver, Pool: slice.Spec.Pool, NodeName: slice.Spec.NodeName},
	}
	for _, device := range slice.Spec.Devices {
		kept := resourcev1.Device{Name: device.Name, Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{}}
		for _, name := range []resourcev1.QualifiedName{"productName", "type", "dra.vpc.amazonaws.com/deviceType"} {
			if attribute, ok := device.Attributes[name]; ok {
				kept.Attributes[name] = attribute
			}
		}
		stripped.Spec.Devices = append(stripped.Spec.Devices, kept)
	}
	return stripped
}

// stripMetadata keeps all else of an object.
func stripMetadata(object *unstructured.Unstructured) *unstructured.Unstructured {
	stripped := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	stripped.Object["metadata"] = map[string]any{"name": object.GetName(), "generation": object.GetGeneration()}
	stripped.SetResourceVersion(object.GetResourceVersion())
	return stripped
}
