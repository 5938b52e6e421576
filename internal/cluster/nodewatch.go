package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/gantry-admission/gantry/internal/telemetry"
)

// brokenAfter is how long the cache is believed while its watch fails. An API server restarts within that.
const brokenAfter = 30 * time.Second

// watchHealth follows the calls of the node watch. An informer stays "in sync" however long those fail.
type watchHealth struct {
	mutex  sync.Mutex
	source toolscache.ListerWatcherWithContext
	// err is the last failure, and since the time of the first in a row.
	err      error
	since    time.Time
	isLogged bool
}

func (h *watchHealth) follow(source toolscache.ListerWatcherWithContext) toolscache.ListerWatcherWithContext {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.source = source
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.ListWithContext(ctx, options)
			if err != nil {
				h.note(ctx, err)
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			events, err := source.WatchWithContext(ctx, options)
			h.note(ctx, err)
			return events, err
		},
	}
}

func (h *watchHealth) note(ctx context.Context, err error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.err == nil {
		h.since = time.Now()
	}
	h.err = err
	if err != nil {
		telemetry.NodeWatchUp.Set(0)
		return
	}
	telemetry.NodeWatchUp.Set(1)
	if h.isLogged {
		klog.FromContext(ctx).Info("The node watch works again")
	}
	h.isLogged = false
}

// isBroken waits for nothing where the watch is refused, since that does not pass by itself.
func (h *watchHealth) isBroken(ctx context.Context) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	isRefused := apierrors.IsForbidden(h.err) || apierrors.IsUnauthorized(h.err)
	if h.err == nil || !isRefused && time.Since(h.since) < brokenAfter {
		return false
	}
	if !h.isLogged {
		klog.FromContext(ctx).Error(h.err, "The node watch is broken, so the cached nodes are no longer used")
	}
	h.isLogged = true
	return true
}

// CheckNodeWatch fails while that is broken. It does not wait for the informer's next try, which may be a minute away.
func (l *Live) CheckNodeWatch(ctx context.Context) error {
	if !l.nodeWatch.isBroken(ctx) {
		return nil
	}
	events, err := l.nodeWatch.source.WatchWithContext(ctx, metav1.ListOptions{FieldSelector: "metadata.name=none", ResourceVersion: "0"})
	if err != nil {
		return fmt.Errorf("the nodes cannot be watched: %w", err)
	}
	events.Stop()
	return nil
}
