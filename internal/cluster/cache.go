package cluster

import (
	"context"
	"errors"
	"reflect"
	"strconv"
	"sync/atomic"
	"unique"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/devices"
	"github.com/gantry-admission/gantry/internal/preflight"
)

// CacheOptions keeps a manager's informers small. Objects read from that cache
// are shared, and must not be changed.
func CacheOptions() cache.Options {
	return cache.Options{
		DefaultUnsafeDisableDeepCopy: ptr.To(true),
		DefaultTransform:             strip,
		ByObject: map[client.Object]cache.ByObject{
			newObject(crdKind): {Field: fields.OneTermEqualSelector("metadata.name", workflowCRD)},
		},
		DefaultWatchErrorHandler: func(ctx context.Context, r *toolscache.Reflector, err error) {
			if !apierrors.IsNotFound(err) { // a CRD may go, and the informer waits for its return
				toolscache.DefaultWatchErrorHandler(ctx, r, err)
			}
		},
	}
}

func strip(object any) (any, error) {
	switch o := object.(type) {
	case *corev1.Node:
		return stripNode(o), nil
	case *resourcev1.ResourceSlice:
		return stripSlice(o), nil
	}
	return cache.TransformStripManagedFields()(object)
}

// stripNode keeps what selection and fit read. The nodes of a pool repeat most
// of their labels, so the text is shared.
func stripNode(node *corev1.Node) *corev1.Node {
	stripped := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, ResourceVersion: node.ResourceVersion, Labels: make(map[string]string, len(node.Labels))},
		Spec:       corev1.NodeSpec{ProviderID: node.Spec.ProviderID, Unschedulable: node.Spec.Unschedulable, Taints: node.Spec.Taints},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{}},
	}
	for key, value := range node.Labels {
		stripped.Labels[unique.Make(key).Value()] = unique.Make(value).Value()
	}
	// The bookmark that ends a streamed list is known by an annotation.
	for _, key := range []string{devices.Annotation, metav1.InitialEventsAnnotationKey} {
		if value, ok := node.Annotations[key]; ok {
			metav1.SetMetaDataAnnotation(&stripped.ObjectMeta, key, value)
		}
	}
	for _, name := range []corev1.ResourceName{devices.ResourceGPU, "vpc.amazonaws.com/efa"} {
		if amount, ok := node.Status.Allocatable[name]; ok {
			stripped.Status.Allocatable[name] = amount
		}
	}
	return stripped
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

// watch counts the changes to the objects of one kind.
type watch struct {
	synced  func() bool
	changes atomic.Uint64
}

func (w *watch) OnAdd(any, bool) { w.changes.Add(1) }
func (w *watch) OnDelete(any)    { w.changes.Add(1) }

// OnUpdate ignores a node's heartbeat, which changes nothing that is kept.
func (w *watch) OnUpdate(old, updated any) {
	if before, ok := old.(*corev1.Node); ok {
		after := *updated.(*corev1.Node)
		if after.ResourceVersion = before.ResourceVersion; reflect.DeepEqual(*before, after) {
			return
		}
	}
	w.changes.Add(1)
}

// reader returns the cache if it has the kind in sync, with a version that
// changes whenever an object does. Otherwise it returns the API server and "",
// and starts the informer for next time. The kind must be served.
func (l *Live) reader(ctx context.Context, gvk schema.GroupVersionKind, object client.Object) (_ client.Reader, version string) {
	if l.cache == nil {
		return l.client, forGood
	}
	entry, ok := l.watches.Load(gvk)
	if !ok {
		informer, err := l.cache.GetInformer(ctx, object, cache.BlockUntilSynced(false))
		if err != nil {
			return l.client, ""
		}
		w := &watch{}
		registration, err := informer.AddEventHandler(w)
		if err != nil {
			return l.client, ""
		}
		w.synced = registration.HasSynced
		entry, _ = l.watches.LoadOrStore(gvk, w)
	}
	if w := entry.(*watch); w.synced() {
		return l.cache, strconv.FormatUint(w.changes.Load(), 10)
	}
	return l.client, ""
}

func newObject(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	return object
}

func newList(gvk schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	return list
}

// isAbsent reports that an object, or its whole kind, does not exist.
func isAbsent(err error) bool {
	return errors.Is(err, preflight.ErrNoKind) || apierrors.IsNotFound(err)
}
