package cluster

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"
	"unique"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// A pod is about 10 KB, and fit reads only its priority, its requests, its host ports and its anti-affinity.
// Each is cut down to that as it arrives, so the whole of them is never held.

const (
	// holdingPods are those that take up room on a node.
	holdingPods = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
	podsPerPage = 250
)

var (
	errPodsForbidden = fmt.Errorf("%w to list and watch pods", answer.ErrWithheld)
	errPodsNotSynced = errors.New("the pod cache is not in sync yet")
)

type heldPod struct {
	metav1.ObjectMeta
	occupant hardware.Occupant
	node     string
}

func (*heldPod) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

func (p *heldPod) DeepCopyObject() runtime.Object { return new(*p) }

func hold(pod *corev1.Pod) *heldPod {
	held := &heldPod{occupant: hardware.NewOccupant(pod), node: unique.Make(pod.Spec.NodeName).Value()}
	held.Name = string(pod.UID)
	held.UID = pod.UID
	held.ResourceVersion = pod.ResourceVersion
	if end, isBookmark := pod.Annotations[metav1.InitialEventsAnnotationKey]; isBookmark {
		held.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: end} // the reflector waits for it
	}
	return held
}

type podWatch struct {
	client    corev1client.PodInterface
	forbidden atomic.Bool
	occupancy occupancy
}

func newPodWatch(config *rest.Config) (*podWatch, error) {
	config = rest.CopyConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &podWatch{client: client.Pods(metav1.NamespaceAll)}, nil
}

// run is a reflector's own loop, but silent where the pods are forbidden. An informer would keep a second record of every pod.
func (w *podWatch) run(ctx context.Context) {
	w.occupancy.progress = newProgress("Pod")
	reflector := toolscache.NewReflector(&toolscache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}, &heldPod{}, &w.occupancy, 0)
	backoff := wait.Backoff{Duration: time.Second, Factor: 2, Jitter: 1, Steps: 5}
	_ = backoff.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(ctx, true, true, func(ctx context.Context) (done bool, _ error) {
		if err := reflector.ListAndWatchWithContext(ctx); err != nil && !apierrors.IsForbidden(err) {
			toolscache.DefaultWatchErrorHandler(ctx, reflector, err)
		}
		return false, nil
	})
}

func (w *podWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	all := &metainternalversion.List{}
	options := metav1.ListOptions{FieldSelector: holdingPods, Limit: podsPerPage}
	for {
		page, err := w.client.List(ctx, options)
		if err != nil {
			w.noteAnswer(ctx, err)
			return nil, err
		}
		for i := range page.Items {
			all.Items = append(all.Items, hold(&page.Items[i]))
		}
		all.ResourceVersion = page.ResourceVersion
		options.Continue = page.Continue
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
	case !w.occupancy.isListed():
		return errPodsNotSynced
	}
	return nil
}

// Occupants returns what is on each node, or an error that says why that is not known. A command lists the pods once.
func (l *Live) Occupants(ctx context.Context) (hardware.Occupants, error) {
	if l.cache != nil {
		if err := l.pods.state(); err != nil {
			return nil, err
		}
		return &l.pods.occupancy, nil
	}
	return memoizeForCLI(l, "pods", func() (hardware.Occupants, error) {
		list, err := l.pods.list(klog.NewContext(ctx, logr.Discard()), metav1.ListOptions{})
		if apierrors.IsForbidden(err) {
			return nil, errPodsForbidden
		}
		if err != nil {
			return nil, err
		}
		var pods []any
		for _, pod := range list.(*metainternalversion.List).Items {
			pods = append(pods, pod)
		}
		listed := &occupancy{}
		return listed, listed.Replace(pods, "")
	})
}

// maxNeighbours bounds the pods that are read for one selector.
const maxNeighbours = 100

// Neighbours asks the API server, since the watch keeps no labels. With more than it reads, it also returns answer.ErrNotChecked.
func (l *Live) Neighbours(ctx context.Context, namespace string, selector labels.Selector) (neighbours []hardware.Neighbour, _ error) {
	request := l.api.Get().AbsPath("/api/v1/namespaces", namespace, "pods").
		Param("labelSelector", selector.String()).Param("fieldSelector", holdingPods).Param("limit", strconv.Itoa(maxNeighbours))
	page, err := l.read(ctx, request, untyped.DecodedSize)
	for _, pod := range untyped.ConvertAll[corev1.Pod](untyped.ObjectsAt(page, "items")) {
		neighbours = append(neighbours, hardware.Neighbour{Occupant: hardware.NewOccupant(&pod), Node: pod.Spec.NodeName, Labels: pod.Labels})
	}
	switch {
	case apierrors.IsForbidden(err):
		err = errPodsForbidden
	case fieldpath.At[string](page, "metadata", "continue") != "":
		err = answer.ErrNotChecked
	}
	return neighbours, err
}
