// Package controllers has the server's background work: the audit of stored objects, and the
// status of templates. None of it needs its CRD to exist when the server starts.
package controllers

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/policy"
)

// workQueue is a controller's work queue.
type workQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

const (
	discoveryInterval = 3 * time.Second
	policyInterval    = time.Second
)

// isServed reports whether the cluster has a kind.
func isServed(mgr manager.Manager, kind schema.GroupVersionKind) bool {
	_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err == nil
}

// onceReady runs start in the background when ready first holds, and again if it fails.
func onceReady(mgr manager.Manager, ready func() bool, start source.Func) source.Source {
	return source.Func(func(ctx context.Context, queue workQueue) error {
		go func() {
			_ = wait.PollUntilContextCancel(ctx, discoveryInterval, true, func(ctx context.Context) (bool, error) {
				if !ready() {
					return false, nil
				}
				err := start(ctx, queue)
				if err != nil && ctx.Err() == nil {
					mgr.GetLogger().Error(err, "Could not start a watch; trying again")
				}
				return err == nil, nil
			}) // it fails only when the server stops
		}()
		return nil
	})
}

// specChanges is a source of the objects in a store whose spec or annotations change.
func specChanges(store *cluster.Store, h handler.EventHandler) source.Source {
	return changesOf(store, h, func(before, after *cluster.Stored) bool {
		return before.UID != after.UID || before.Generation != after.Generation || before.AnnotationsHash != after.AnnotationsHash
	})
}

// statusChanges is a source of those whose status changes.
func statusChanges(store *cluster.Store, h handler.EventHandler) source.Source {
	return changesOf(store, h, func(before, after *cluster.Stored) bool { return before.StatusHash != after.StatusHash })
}

func changesOf(store *cluster.Store, h handler.EventHandler, differ func(before, after *cluster.Stored) bool) source.Source {
	changed := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return differ(e.ObjectOld.(*cluster.Stored), e.ObjectNew.(*cluster.Stored))
	}}
	return source.Func(func(ctx context.Context, queue workQueue) error {
		changes := &source.Informer{Informer: borrowed{Store: store, until: ctx}, Handler: h, Predicates: []predicate.Predicate{changed}}
		return changes.Start(ctx, queue)
	})
}

// borrowed is a store that outlives a controller, whose handlers it drops when that stops.
type borrowed struct {
	*cluster.Store
	until context.Context
}

func (b borrowed) AddEventHandlerWithOptions(h toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	registration, err := b.Store.AddEventHandlerWithOptions(h, options)
	if err == nil {
		context.AfterFunc(b.until, func() { _ = b.RemoveEventHandler(registration) }) // it fails only for another informer's
	}
	return registration, err
}

// onChange enqueues every object of a store when a value, such as the policy, is found to have changed.
func onChange[T comparable](store *cluster.Store, interval time.Duration, current func(context.Context) T) source.Source {
	return source.Func(func(ctx context.Context, queue workQueue) error {
		seen := current(ctx)
		go wait.UntilWithContext(ctx, func(ctx context.Context) {
			now := current(ctx)
			if now == seen {
				return
			}
			seen = now
			for _, request := range requestsFor(store.All()) {
				queue.Add(request)
			}
		}, interval)
		return nil
	})
}

// onPolicyChange enqueues every object of a store when the policy changes.
func onPolicyChange(store *cluster.Store, current func() *policy.Policy) source.Source {
	return onChange(store, policyInterval, func(context.Context) *policy.Policy { return current() })
}

// requestsFor returns one for each object.
func requestsFor(objects []*cluster.Stored) []reconcile.Request {
	requests := make([]reconcile.Request, len(objects))
	for i, object := range objects {
		requests[i].NamespacedName = client.ObjectKeyFromObject(object)
	}
	return requests
}

// ignoreAbsent drops the error for an object or a kind that does not exist.
func ignoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// retryConflict is the result of a write from a cached copy, which may have been a moment old.
func retryConflict(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: 200 * time.Millisecond}, nil
	}
	return reconcile.Result{}, ignoreAbsent(err)
}
