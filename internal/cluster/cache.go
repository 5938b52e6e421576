package cluster

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/run/preflight"
)

// CacheOptions keeps a manager's informers small. Objects read from that cache
// are shared, and must not be changed.
func CacheOptions() cache.Options {
	return cache.Options{
		DefaultUnsafeDisableDeepCopy: ptr.To(true),
		DefaultTransform:             strip,
		NewInformer:                  newInformer,
		ByObject: map[client.Object]cache.ByObject{
			NewObject(crdKind): {Field: fields.OneTermEqualSelector("metadata.name", workflowCRD)},
		},
		DefaultWatchErrorHandler: logWatchError,
	}
}

// watch counts the changes to the objects of one kind.
type watch struct {
	synced  func() bool
	changes atomic.Uint64
}

func (w *watch) OnAdd(any, bool) { w.changes.Add(1) }

func (w *watch) OnDelete(any) { w.changes.Add(1) }

// OnUpdate ignores a node's heartbeat, which changes nothing that is kept.
func (w *watch) OnUpdate(old, updated any) {
	if before, ok := old.(*corev1.Node); !ok || !sameNode(before, updated.(*corev1.Node)) {
		w.changes.Add(1)
	}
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

// Warm starts every informer whose kind is served, so that no request waits for
// one. Its error says that the nodes are not in sync yet.
func (l *Live) Warm(ctx context.Context) error {
	l.inventorySource(ctx)
	for _, gvk := range []schema.GroupVersionKind{crdKind, topologyKind, schedulerKind} {
		if _, err := l.optionalMapping(ctx, gvk); err == nil {
			l.reader(ctx, gvk, NewObject(gvk))
		}
	}
	if _, version := l.reader(ctx, nodeKind, &corev1.Node{}); version == "" {
		return errors.New("the node cache is not in sync yet")
	}
	_, err := l.WorkflowSchema(ctx)
	return err
}

// NewObject returns an empty object of a kind.
func NewObject(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	return object
}

// NewList returns an empty list of a kind.
func NewList(gvk schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	return list
}

func nameKey(kind, name string) string { return kind + " " + name }

// isAbsent reports that an object, or its whole kind, does not exist.
func isAbsent(err error) bool {
	return errors.Is(err, preflight.ErrNoKind) || apierrors.IsNotFound(err)
}
