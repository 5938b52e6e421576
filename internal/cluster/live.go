// Package cluster gives the engine its view of a cluster, twice: Live asks an
// API server, and Offline answers from files.
package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/run/preflight"
)

const (
	// maxDryRuns bounds the dry-runs in flight, over all requests.
	maxDryRuns = 64
	// maxDerived is nearly all for the templates that a command reads.
	maxDerived = 4096
)

// Live reads through informers where they are in sync, and from the API server
// where they are not. It works with any of the CRDs missing, and notices their arrival.
type Live struct {
	client client.Client
	cache  cache.Cache // nil for a command, which asks each thing once

	stores   map[schema.GroupVersionKind]*Store
	compiled *compiledTemplates
	awaited  *expiring.LRUExpireCache // of an instance's UID to its awaitedWrite

	mappings  sync.Map // of schema.GroupVersionKind to *meta.RESTMapping
	watches   sync.Map // of schema.GroupVersionKind to *watch
	absent    *expiring.LRUExpireCache
	shared    *expiring.LRUExpireCache
	trailing  *expiring.LRUExpireCache
	slots     chan struct{}
	derived   *memo
	discovery singleflight.Group
}

// NewLive connects to a cluster. informers may be nil.
func NewLive(config *rest.Config, informers cache.Cache) (*Live, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the API server's own fairness decides, not a limiter that requests queue in
	config.WarningHandler, config.WarningHandlerWithContext = nil, warningCollector{}
	stores, err := newStores(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	if config.Timeout == 0 {
		config.Timeout = time.Minute // for discovery, which takes no context
	}
	c, err := client.New(config, client.Options{Scheme: Scheme()})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	l := &Live{
		stores:   stores,
		compiled: newCompiledTemplates(),
		awaited:  expiring.NewLRUExpireCache(maxDerived),
		client:   c,
		cache:    informers,
		absent:   expiring.NewLRUExpireCache(64),
		shared:   expiring.NewLRUExpireCache(4096),
		slots:    make(chan struct{}, maxDryRuns),
		derived:  newMemo(maxDerived),
		trailing: expiring.NewLRUExpireCache(maxDerived),
	}
	for i, kind := range InstanceKinds {
		l.Watch(TemplateKinds[i])
		if _, err := l.Watch(kind).AddEventHandler(l.arrivals()); err != nil {
			return nil, err
		}
	}
	return l, nil
}

func newStores(config *rest.Config) (map[schema.GroupVersionKind]*Store, error) {
	stores := map[schema.GroupVersionKind]*Store{}
	for _, kind := range JudgedKinds {
		r, err := newResource(config, kind)
		if err != nil {
			return nil, err
		}
		if stores[kind], err = newStore(r); err != nil {
			return nil, err
		}
	}
	return stores, nil
}

// Client talks to the API server directly.
func (l *Live) Client() client.Client { return l.client }

// Scheme returns the built-in kinds and the reports.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(reports.Install(scheme))
	return scheme
}

// mapping finds a kind's resource, in its preferred version if none is given.
// Discovery takes no context, so callers that are out of time leave one call behind.
func (l *Live) mapping(ctx context.Context, gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if known, ok := l.mappings.Load(gvk); ok {
		return known.(*meta.RESTMapping), nil
	}
	answer := l.discovery.DoChan(gvk.String(), func() (any, error) {
		found, err := l.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
		if err == nil {
			l.mappings.Store(gvk, found)
		}
		return found, err
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-answer:
		if meta.IsNoMatchError(result.Err) {
			return nil, preflight.ErrNoKind
		}
		return result.Val.(*meta.RESTMapping), result.Err
	}
}

// absentFor is how long a kind that is only consulted is believed to stay
// unserved, which saves every request a round of discovery.
const absentFor = 2 * time.Second

// optionalMapping is mapping for kinds whose absence only means "unknown".
func (l *Live) optionalMapping(ctx context.Context, gvk schema.GroupVersionKind) (*meta.RESTMapping, error) {
	if _, absent := l.absent.Get(gvk); absent {
		return nil, preflight.ErrNoKind
	}
	mapping, err := l.mapping(ctx, gvk)
	if isAbsent(err) {
		l.absent.Add(gvk, true, absentFor)
	}
	return mapping, err
}
