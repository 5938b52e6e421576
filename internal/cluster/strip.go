package cluster

// A node is about 11 KB, and Gantry reads little more than its labels.

import (
	"context"
	"maps"
	"reflect"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/gantry-admission/gantry/internal/hardware"
)

const nodesPerPage = 200

// newInformer lists nodes page by page and strips each page as it comes. An
// informer on its own holds the whole list before it transforms any of it.
func (l *Live) newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, isNode := example.(*corev1.Node); isNode {
		whole := l.nodeWatch.follow(toolscache.ToListerWatcherWithContext(source))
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
		Status:     corev1.NodeStatus{Allocatable: make(corev1.ResourceList, len(node.Status.Allocatable))},
	}
	for name, amount := range node.Status.Allocatable {
		stripped.Status.Allocatable[unique.Make(name).Value()] = amount
	}
	for name, capacity := range node.Status.Capacity {
		if allocatable := node.Status.Allocatable[name]; hardware.IsExtended(name) && allocatable.IsZero() && !capacity.IsZero() {
			if stripped.Status.Capacity == nil {
				stripped.Status.Capacity = corev1.ResourceList{}
			}
			stripped.Status.Capacity[name] = capacity // its device plugin is down
		}
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			stripped.Status.Conditions = []corev1.NodeCondition{{Type: condition.Type, Status: condition.Status}}
		}
	}
	for key, value := range node.Labels {
		stripped.Labels[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	if value, ok := node.Annotations[hardware.DeviceAnnotation]; ok {
		stripped.Annotations = map[string]string{hardware.DeviceAnnotation: value}
	}
	return stripped
}

// sameNode compares two stripped nodes, apart from their versions.
func sameNode(a, b *corev1.Node) bool {
	rest := *b
	rest.ResourceVersion, rest.Labels = a.ResourceVersion, a.Labels // reflection is slow on a hundred labels
	return maps.Equal(a.Labels, b.Labels) && reflect.DeepEqual(a, &rest)
}

// stripMetadata keeps all else of an object.
func stripMetadata(object *unstructured.Unstructured) *unstructured.Unstructured {
	stripped := &unstructured.Unstructured{Object: maps.Clone(object.Object)}
	stripped.Object["metadata"] = map[string]any{"name": object.GetName(), "generation": object.GetGeneration()}
	stripped.SetResourceVersion(object.GetResourceVersion())
	return stripped
}
