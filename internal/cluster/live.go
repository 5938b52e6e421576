// Package cluster answers what the checks ask of a cluster, in three views: Live
// asks an API server, Offline reads files, and Hybrid puts files on top of Live.
package cluster

import (
	"errors"
	"fmt"
	"sync"
	"time"

	reports "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	expiring "k8s.io/apimachinery/pkg/util/cache"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/pkg/catalog"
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
	reader
	client client.Client
	// api is for the objects whose size or version Gantry has to mind.
	api   rest.Interface
	cache cache.Cache // nil for a command, which asks each thing once

	stores    *stores
	pods      *podWatch
	draFacts  map[*fact]*draWatch
	nodeWatch watchHealth
	compiled  *compiledTemplates
	awaited   *expiring.LRUExpireCache // of an instance's UID to its awaitedWrite

	endpoints   *expiring.LRUExpireCache // of a kind to its endpoint
	watches     sync.Map                 // of *fact to *watch
	absent      *expiring.LRUExpireCache // of kinds
	shared      *expiring.LRUExpireCache // of a digest to its accepted dry-run
	guarded     *expiring.LRUExpireCache // of namespaces
	trailing    *expiring.LRUExpireCache // of objects that are read past their watch
	selections  *lru.Cache               // of a target to its last selected
	dryRuns     *semaphore.Weighted
	reads       *semaphore.Weighted
	undecoded   *semaphore.Weighted // of bytes
	discoveries singleflight.Group
}

// NewWatched connects a server to a cluster. Its watches run in [Live.Start].
func NewWatched(config *rest.Config) (*Live, error) {
	l, err := NewLive(config)
	if err != nil {
		return nil, err
	}
	l.cache, err = cache.New(config, l.cacheOptions())
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	for templates, instances := range catalog.InstanceKinds {
		_, templatesErr := l.Watch(catalog.GroupVersionKind(templates)).AddEventHandler(l.compiled.forgetStale())
		_, instancesErr := l.Watch(catalog.GroupVersionKind(instances)).AddEventHandler(l.arrivals())
		if err := errors.Join(templatesErr, instancesErr); err != nil {
			return nil, err
		}
	}
	return l, nil
}

// NewLive connects a command to a cluster.
func NewLive(config *rest.Config) (*Live, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // the API server's own fairness decides, not a limiter that requests queue in
	config.WarningHandler = nil
	config.WarningHandlerWithContext = warningCollector{}
	storeConfig := rest.CopyConfig(config)
	pods, err := newPodWatch(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	draFacts, err := newDRAWatches(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	if config.Timeout == 0 {
		config.Timeout = time.Minute // for the client's discovery, which takes no context
	}
	api, err := newJSONClient(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	c, err := client.New(config, client.Options{Scheme: Scheme()})
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	l := &Live{
		stores:     &stores{config: storeConfig, byKind: map[schema.GroupVersionKind]*Store{}},
		compiled:   newCompiledTemplates(),
		awaited:    expiring.NewLRUExpireCache(maxDerived),
		client:     c,
		absent:     expiring.NewLRUExpireCache(64),
		shared:     expiring.NewLRUExpireCache(maxShared),
		guarded:    expiring.NewLRUExpireCache(maxDerived),
		pods:       pods,
		selections: lru.New(maxTargets),
		dryRuns:    semaphore.NewWeighted(maxDryRuns),
		undecoded:  semaphore.NewWeighted(maxUndecodedBytes),
		reads:      semaphore.NewWeighted(maxReads),
		endpoints:  expiring.NewLRUExpireCache(maxDerived),
		api:        api,
		draFacts:   draFacts,
		trailing:   expiring.NewLRUExpireCache(maxDerived),
	}
	l.reader = reader{source: l, derived: newMemo(maxDerived)}
	return l, nil
}

func newJSONClient(config *rest.Config) (rest.Interface, error) {
	config = dynamic.ConfigFor(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	return rest.UnversionedRESTClientFor(config)
}

// Client talks to the API server directly.
func (l *Live) Client() client.Client { return l.client }

// IsRemote is true.
func (*Live) IsRemote() bool { return true }

// Scheme returns the built-in kinds and the reports.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(reports.Install(scheme))
	return scheme
}
