package cluster

import (
	"context"
	"errors"
	"sync"

	resourcev1 "k8s.io/api/resource/v1"
	resourcev1beta1 "k8s.io/api/resource/v1beta1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	drav1beta1 "k8s.io/dynamic-resource-allocation/api/v1beta1"
	draclient "k8s.io/dynamic-resource-allocation/client"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/object/manifest"
)

// Kubernetes serves DRA as v1 from 1.34, and as a beta before. DRA's own client
// converts from whichever version is served, also when that changes.

// draWatch is the source of one of DRA's facts.
type draWatch struct {
	watch
	source   *toolscache.ListWatch
	informer toolscache.SharedIndexInformer
	// wanted is closed by want, when the fact is first read.
	wanted chan struct{}
	want   func()
}

func newDRAWatches(config *rest.Config) (map[*fact]*draWatch, error) {
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	dra := draclient.New(clients)
	watches := map[*fact]*draWatch{
		sliceFact:       {source: listWatchOf(dra.ResourceSlices())},
		deviceClassFact: {source: listWatchOf(dra.DeviceClasses())},
		claimFact:       {source: listWatchOf(dra.ResourceClaims(metav1.NamespaceAll))},
	}
	for f, w := range watches {
		if err := w.prepare(f); err != nil {
			return nil, err
		}
	}
	return watches, nil
}

type listerWatcher[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (apiwatch.Interface, error)
}

func listWatchOf[List runtime.Object](source listerWatcher[List]) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return source.List(ctx, options)
		},
		WatchFuncWithContext: source.Watch,
	}
}

func (w *draWatch) prepare(f *fact) error {
	w.wanted = make(chan struct{})
	w.want = sync.OnceFunc(func() {
		w.progress = newProgress(f.kind.Kind)
		close(w.wanted)
	})
	w.informer = toolscache.NewSharedIndexInformer(w.source, f.newObject(), 0, nil)
	registration, err := w.informer.AddEventHandler(&w.watch)
	if err != nil {
		return err
	}
	w.synced = registration.HasSynced
	return errors.Join(w.informer.SetTransform(keepOnlyWhatIsRead), w.informer.SetWatchErrorHandlerWithContext(logWatchError))
}

// run watches from when the fact is first read until the context ends.
func (w *draWatch) run(ctx context.Context) {
	select {
	case <-w.wanted:
		w.informer.RunWithContext(ctx)
	case <-ctx.Done():
	}
}

func (w *draWatch) list(ctx context.Context, fromWatch bool) (objects []client.Object, _ error) {
	if fromWatch {
		for _, item := range w.informer.GetStore().List() {
			objects = append(objects, item.(client.Object))
		}
		return objects, nil
	}
	list, err := w.source.ListWithContext(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return itemsOf(list)
}

func itemsOf(list runtime.Object) (objects []client.Object, _ error) {
	err := meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(client.Object))
		return nil
	})
	return objects, err
}

// decodeSlice converts a v1beta1 slice of a nodes file. Later versions have the fields of v1.
func decodeSlice(d manifest.Document, into *resourcev1.ResourceSlice) error {
	if d.APIVersion() != resourcev1beta1.SchemeGroupVersion.String() {
		return decodeDocument(d, into)
	}
	var beta resourcev1beta1.ResourceSlice
	if err := decodeDocument(d, &beta); err != nil {
		return err
	}
	return drav1beta1.Convert_v1beta1_ResourceSlice_To_v1_ResourceSlice(&beta, into, nil)
}
