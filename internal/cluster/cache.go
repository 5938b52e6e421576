package cluster

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// cacheOptions keeps the informers of the facts small.
func (l *Live) cacheOptions() cache.Options {
	options := cache.Options{
		Scheme:                       builtIn(),
		DefaultUnsafeDisableDeepCopy: ptr.To(true),
		DefaultTransform:             keepOnlyWhatIsRead,
		NewInformer:                  l.newInformer,
		ByObject:                     map[client.Object]cache.ByObject{},
		DefaultWatchErrorHandler:     logWatchError,
	}
	for _, f := range allFacts {
		if f.onlyName != "" {
			options.ByObject[f.newObject()] = cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", f.onlyName)}
		}
	}
	return options
}

// keepOnlyWhatIsRead is one transform for all kinds, since one for each would need its kind to be served at the start.
func keepOnlyWhatIsRead(item any) (any, error) {
	if object, isObject := item.(client.Object); isObject {
		kind, _ := apiutil.GVKForObject(object, builtIn()) // an unknown one is no fact's
		for _, f := range allFacts {
			if f.kind == kind && f.keep != nil {
				return f.keep(object), nil
			}
		}
	}
	return cache.TransformStripManagedFields()(item)
}

// watch counts the changes to the objects of one kind.
type watch struct {
	synced  func() bool
	changes atomic.Uint64
	// nodes is empty for any other kind.
	nodes    nodeList
	progress progress
}

func (w *watch) OnAdd(added any, _ bool) {
	if node, isNode := added.(*corev1.Node); isNode {
		w.nodes.put(node)
	}
	w.changes.Add(1)
	w.progress.note(added)
}

func (w *watch) OnDelete(deleted any) {
	w.nodes.remove(deleted)
	w.changes.Add(1)
}

// OnUpdate ignores a node's heartbeat, which changes nothing that is kept.
func (w *watch) OnUpdate(old, updated any) {
	before, isNode := old.(*corev1.Node)
	if !isNode || !sameNode(before, updated.(*corev1.Node)) {
		w.OnAdd(updated, false)
	}
	w.progress.note(updated)
}

// clientFor returns the cache and its version if it has a fact in sync. Otherwise it
// returns the API server and "", and starts the informer for next time.
func (l *Live) clientFor(ctx context.Context, f *fact) (_ client.Reader, version string, _ error) {
	if f.optional {
		if err := l.Serves(ctx, l.servedKind(f)); err != nil {
			return nil, "", err
		}
	}
	if l.cache == nil {
		return l.client, unchanging, nil
	}
	isStale := f == nodeFact && l.nodeWatch.isBroken(ctx)
	if w := l.watchOf(ctx, f); w != nil && w.synced() && !isStale {
		return l.cache, strconv.FormatUint(w.changes.Load(), 10), nil
	}
	return l.client, "", nil
}

// servedKind has no version for a fact that is read in any.
func (l *Live) servedKind(f *fact) schema.GroupVersionKind {
	if l.draFacts[f] != nil {
		return f.kind.GroupKind().WithVersion("")
	}
	return f.kind
}

// watchOf returns nil if the watch cannot start yet.
func (l *Live) watchOf(ctx context.Context, f *fact) *watch {
	if dra := l.draFacts[f]; dra != nil {
		dra.want()
		return &dra.watch
	}
	if running, ok := l.watches.Load(f); ok {
		return running.(*watch)
	}
	informer, err := l.cache.GetInformer(ctx, f.newObject(), cache.BlockUntilSynced(false))
	if err != nil {
		return nil
	}
	w := &watch{progress: newProgress(f.kind.Kind)}
	registration, err := informer.AddEventHandler(w)
	if err != nil {
		return nil
	}
	w.synced = registration.HasSynced
	running, _ := l.watches.LoadOrStore(f, w)
	return running.(*watch)
}

func (l *Live) version(ctx context.Context, f *fact) string {
	_, version, err := l.clientFor(ctx, f)
	if isAbsent(err) {
		return "absent"
	}
	return version
}

func (l *Live) list(ctx context.Context, f *fact) ([]client.Object, error) {
	return memoizeForCLI(l, "list "+f.kind.Kind, func() (objects []client.Object, _ error) {
		from, _, err := l.clientFor(ctx, f)
		if err != nil {
			return nil, err
		}
		if dra := l.draFacts[f]; dra != nil {
			return dra.list(ctx, from != l.client)
		}
		if f == nodeFact && from != l.client {
			nodes := l.watchOf(ctx, f).nodes.snapshot()
			objects = make([]client.Object, len(nodes))
			for i, node := range nodes {
				objects[i] = node
			}
			return objects, nil
		}
		if f == nodeFact {
			return l.listNodes(ctx)
		}
		list := f.newList()
		if err := from.List(ctx, list); err != nil {
			return nil, err
		}
		return itemsOf(list)
	})
}

// listNodes cuts each page down as it arrives, so that the whole nodes are never held together.
func (l *Live) listNodes(ctx context.Context) (nodes []client.Object, _ error) {
	for next := ""; ; {
		var page corev1.NodeList
		if err := l.client.List(ctx, &page, client.Limit(nodesPerPage), client.Continue(next)); err != nil {
			return nil, err
		}
		for i := range page.Items {
			nodes = append(nodes, stripNode(&page.Items[i]))
		}
		next = page.Continue
		if next == "" {
			return nodes, nil
		}
	}
}

func (l *Live) get(ctx context.Context, f *fact, name string) (client.Object, error) {
	from, _, err := l.clientFor(ctx, f)
	if err != nil {
		return nil, err
	}
	object, key := f.newObject(), client.ObjectKey{Name: name}
	err = getByName(ctx, from, key, object)
	// It may have been made a moment ago. An optional one is absent as a rule, which would cost every request a call.
	if apierrors.IsNotFound(err) && from != l.client && !f.optional {
		err = getByName(ctx, l.client, key, object)
	}
	return object, err
}

// Warm starts the watch of every fact that is served, so that no request waits for
// one. Its error says that the nodes or the pods are not in sync yet.
func (l *Live) Warm(ctx context.Context) error {
	for _, f := range allFacts {
		if !f.lazy {
			l.version(ctx, f)
		}
	}
	if l.version(ctx, nodeFact) == "" {
		return errors.New("the node cache is not in sync yet")
	}
	if errors.Is(l.pods.state(), errPodsNotSynced) {
		return errPodsNotSynced
	}
	_, err := l.WorkflowSchema(ctx)
	return err
}
