// Package watch has the event sources of the background controllers. None of
// them needs its CRD to exist when the server starts.
package watch

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/policy"
)

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

const (
	discoveryInterval = 3 * time.Second
	policyInterval    = time.Second
)

// Served reports whether the cluster has a kind.
func Served(mgr manager.Manager, kind schema.GroupVersionKind) bool {
	_, err := mgr.GetRESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err == nil
}

// Once runs start in the background when ready first holds, and again if it fails.
func Once(mgr manager.Manager, ready func() bool, start source.Func) source.Source {
	return source.Func(func(ctx context.Context, queue Queue) error {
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

// WhenServed is a watch of a kind that starts when the cluster serves it.
func WhenServed(mgr manager.Manager, kind schema.GroupVersionKind, h handler.EventHandler, filters ...predicate.Predicate) source.Source {
	return Once(mgr, func() bool { return Served(mgr, kind) }, func(ctx context.Context, queue Queue) error {
		informer, err := mgr.GetCache().GetInformer(ctx, cluster.NewObject(kind))
		if err != nil {
			return err
		}
		return (&source.Informer{Informer: informer, Handler: h, Predicates: filters}).Start(ctx, queue)
	})
}

// OnChange enqueues every object of a kind when a value, such as the policy, is found to have changed.
func OnChange[T comparable](mgr manager.Manager, kind schema.GroupVersionKind, interval time.Duration, current func(context.Context) T) source.Source {
	return source.Func(func(ctx context.Context, queue Queue) error {
		seen := current(ctx)
		go wait.UntilWithContext(ctx, func(ctx context.Context) {
			if now := current(ctx); now != seen && EnqueueAll(ctx, mgr, kind, queue) == nil {
				seen = now
			}
		}, interval)
		return nil
	})
}

// OnPolicyChange enqueues every object of a kind when the policy changes.
func OnPolicyChange(mgr manager.Manager, current func() *policy.Policy, kind schema.GroupVersionKind) source.Source {
	return OnChange(mgr, kind, policyInterval, func(context.Context) *policy.Policy { return current() })
}

// EnqueueAll enqueues the objects of a kind, if the cluster has it.
func EnqueueAll(ctx context.Context, mgr manager.Manager, kind schema.GroupVersionKind, queue Queue, opts ...client.ListOption) error {
	list := cluster.NewList(kind)
	err := mgr.GetCache().List(ctx, list, opts...)
	for i := range list.Items {
		queue.Add(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&list.Items[i])})
	}
	return IgnoreAbsent(err)
}

// IgnoreAbsent drops the error for an object or a kind that does not exist.
func IgnoreAbsent(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

// RetryConflict is the result of a write from a cached copy, which may have been a moment old.
func RetryConflict(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: 200 * time.Millisecond}, nil
	}
	return reconcile.Result{}, IgnoreAbsent(err)
}
