package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"unique"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/gantry-admission/gantry/internal/run/fit"
)

// A pod is about 10 KB, and fit reads only its priority, its requests and its host ports.
// Each is cut down to that as it arrives, so the whole of them is never held.

const (
	// holdingPods are those that take up room on a node.
	holdingPods = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
	podsPerPage = 250
)

var (
	errPodsForbidden = errors.New("no permission to list and watch pods")
	errPodsNotSynced = errors.New("the pod cache is not in sync yet")
)

type heldPod struct {
	metav1.ObjectMeta
	fit.Occupant
	node string
}

func (*heldPod) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func (p *heldPod) DeepCopyObject() runtime.Object { return new(*p) }

func hold(pod *corev1.Pod) *heldPod {
	held := &heldPod{Occupant: fit.NewOccupant(pod), node: unique.Make(pod.Spec.NodeName).Value()}
	held.Name, held.ResourceVersion = string(pod.UID), pod.ResourceVersion
	if end, isBookmark := pod.Annotations[metav1.InitialEventsAnnotationKey]; isBookmark {
		held.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: end} // the informer waits for it
	}
	return held
}

type podWatch struct {
	toolscache.SharedIndexInformer
	client    corev1client.PodInterface
	forbidden atomic.Bool
	occupancy *occupancy
	synced    func() bool
}

func newPodWatch(config *rest.Config) (*podWatch, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	w := &podWatch{client: client.Pods(metav1.NamespaceAll), occupancy: newOccupancy()}
	w.SharedIndexInformer = toolscache.NewSharedIndexInformer(&toolscache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}, &heldPod{}, 0, nil)
	registration, err := w.AddEventHandler(w.occupancy)
	if err != nil {
		return nil, err
	}
	w.synced = registration.HasSynced
	return w, w.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *toolscache.Reflector, err error) {
		if !apierrors.IsForbidden(err) {
			toolscache.DefaultWatchErrorHandler(ctx, r, err)
		}
	})
}

func (w *podWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	all := &metainternalversion.List{}
	for options := (metav1.ListOptions{FieldSelector: holdingPods, Limit: podsPerPage}); ; {
		page, err := w.client.List(ctx, options)
		if err != nil {
			w.noteAnswer(ctx, err)
			return nil, err
		}
		for i := range page.Items {
			all.Items = append(all.Items, hold(&page.Items[i]))
		}
		all.ResourceVersion, options.Continue = page.ResourceVersion, page.Continue
		if page.Continue == "" {
			return all, nil
		}
	}
}

func (w *podWatch) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.FieldSelector = holdingPods
	events, err := w.client.Watch(ctx, options)
	w.noteAnswer(ctx, err)
	if err != nil {
		return nil, err
	}
	return apiwatch.Filter(events, func(event apiwatch.Event) (apiwatch.Event, bool) {
		if pod, isPod := event.Object.(*corev1.Pod); isPod {
			event.Object = hold(pod)
		}
		return event, true
	}), nil
}

// noteAnswer says once that the check is off. It comes on again when a watch is allowed.
func (w *podWatch) noteAnswer(ctx context.Context, err error) {
	if err == nil {
		w.forbidden.Store(false)
	}
	if apierrors.IsForbidden(err) && w.forbidden.CompareAndSwap(false, true) {
		klog.FromContext(ctx).Info("Not checking what is in use on the nodes now", "reason", errPodsForbidden.Error())
	}
}

func (w *podWatch) state() error {
	switch {
	case w.forbidden.Load():
		return errPodsForbidden
	case !w.synced():
		return errPodsNotSynced
	}
	return nil
}

// Occupants returns what is on each node, or an error that says why that is not known. A command lists the pods once.
func (l *Live) Occupants(ctx context.Context) (fit.Occupants, error) {
	if l.cache != nil {
		if err := l.pods.state(); err != nil {
			return nil, err
		}
		return l.pods.occupancy.on, nil
	}
	return memoizeForCLI(l, "pods", func() (fit.Occupants, error) {
		list, err := l.pods.list(klog.NewContext(ctx, logr.Discard()), metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			return nil, errPodsForbidden
		} else if err != nil {
			return nil, err
		}
		listed := newOccupancy()
		return listed.on, meta.EachListItem(list, func(pod runtime.Object) error {
			listed.OnAdd(pod, true)
			return nil
		})
	})
}
