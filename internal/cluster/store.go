package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

const (
	byTemplate = "template"
	// servedInterval is how soon a CRD that arrives is noticed.
	servedInterval = 3 * time.Second
	// allowedInterval is how soon the right to watch an opt-in kind is.
	allowedInterval = 15 * time.Second
)

// Store watches the objects of one judged kind.
type Store struct {
	toolscache.SharedIndexInformer
	resource resource
	// wanted is false for a kind that nothing in this process watches.
	wanted atomic.Bool
	// optIn is nil unless the watch is to wait for the right to it.
	optIn *authorizationv1.ResourceAttributes
	// sieve is nil where every object is kept.
	sieve *sieve
	// size counts the objects, which the informer can only do by copying all their keys. It may trail the informer by a moment.
	size atomic.Int64
}

// stores makes the store of a kind when that is first read or watched.
type stores struct {
	config *rest.Config
	mutex  sync.Mutex
	byKind map[schema.GroupVersionKind]*Store
}

func (s *stores) of(kind schema.GroupVersionKind) *Store {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.byKind[kind] == nil {
		// Neither step fails with a configuration from which NewLive has made its other clients.
		r, err := newResource(s.config, kind)
		utilruntime.Must(err)
		s.byKind[kind], err = newStore(r)
		utilruntime.Must(err)
	}
	return s.byKind[kind]
}

func (s *stores) all() []*Store {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Values(s.byKind))
}

func newStore(r resource) (*Store, error) {
	store := &Store{resource: r}
	source := &toolscache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
			events, err := r.watch(ctx, options)
			if err != nil || store.sieve == nil {
				return events, err
			}
			return apiwatch.Filter(events, store.sieve.filter), nil
		},
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (_ runtime.Object, err error) {
			list := &metainternalversion.List{}
			list.ResourceVersion, err = r.each(ctx, func(s *Stored) error {
				if store.sieve == nil || store.sieve.keeps(s) {
					list.Items = append(list.Items, s.compact())
				}
				return nil
			})
			return list, err
		},
	}
	informer := toolscache.NewSharedIndexInformer(source, &Stored{}, 0, toolscache.Indexers{
		byTemplate: func(object any) ([]string, error) { return []string{object.(*Stored).Template}, nil },
	})
	store.SharedIndexInformer = informer
	transformErr := informer.SetTransform(func(object any) (any, error) { return object.(*Stored).compact(), nil })
	watchErr := informer.SetWatchErrorHandlerWithContext(logWatchError)
	_, sizeErr := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(any) { store.size.Add(1) },
		DeleteFunc: func(any) { store.size.Add(-1) },
	})
	return store, errors.Join(transformErr, watchErr, sizeErr)
}

// logWatchError is silent about a CRD that has gone. The informer waits for its return.
func logWatchError(ctx context.Context, r *toolscache.Reflector, err error) {
	if !apierrors.IsNotFound(err) {
		toolscache.DefaultWatchErrorHandler(ctx, r, err)
	}
}

// run watches from when the kind is served until the context ends.
func (s *Store) run(ctx context.Context) {
	err := wait.PollUntilContextCancel(ctx, servedInterval, true, func(ctx context.Context) (bool, error) {
		_, err := s.resource.count(ctx)
		return !apierrors.IsNotFound(err), nil
	})
	if err == nil {
		s.RunWithContext(ctx)
	}
}

// awaitRight returns when Gantry's account may do something, or the context has ended.
func (l *Live) awaitRight(ctx context.Context, action *authorizationv1.ResourceAttributes) {
	_ = wait.PollUntilContextCancel(ctx, allowedInterval, true, func(ctx context.Context) (bool, error) {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: action}}
		err := l.client.Create(ctx, review)
		return err == nil && review.Status.Allowed, nil
	})
}

// Find returns nil if the watch has no such object.
func (s *Store) Find(key types.NamespacedName) *Stored {
	object, _, _ := s.GetStore().GetByKey(toolscache.NamespacedNameAsObjectName(key).String())
	stored, _ := object.(*Stored)
	return stored
}

// All returns every object that the watch has.
func (s *Store) All() []*Stored { return asStored(s.GetStore().List()) }

// Using returns the instances of a template that the watch has.
func (s *Store) Using(template string) []*Stored {
	objects, _ := s.GetIndexer().ByIndex(byTemplate, template) // the index exists
	return asStored(objects)
}

func asStored(objects []any) []*Stored {
	all := make([]*Stored, len(objects))
	for i, object := range objects {
		all[i] = object.(*Stored)
	}
	return all
}

// Watch returns the store of a judged kind. Its first call for a kind comes before [Live.Start].
func (l *Live) Watch(kind schema.GroupVersionKind) *Store {
	store := l.stores.of(kind)
	store.wanted.Store(true)
	return store
}

// AwaitPermission is for a kind that only some installs may read. Call it before [Live.Start].
// It goes by the right to get, since every install may watch pods.
func (s *Store) AwaitPermission() {
	s.optIn = &authorizationv1.ResourceAttributes{Verb: "get", Group: s.resource.group, Resource: s.resource.plural}
}

// Start runs the watches until the context ends.
func (l *Live) Start(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	var watches sync.WaitGroup
	for _, store := range l.stores.all() {
		if !store.wanted.Load() {
			continue
		}
		watches.Go(func() {
			if store.optIn != nil {
				l.awaitRight(ctx, store.optIn)
			}
			store.run(ctx)
		})
	}
	watches.Go(func() { l.pods.run(ctx) })
	for _, dra := range l.draFacts {
		watches.Go(func() { dra.run(ctx) })
	}
	err := l.cache.Start(ctx)
	stop()
	watches.Wait()
	return err
}

// NeedLeaderElection is false, since every replica judges by the watches.
func (*Live) NeedLeaderElection() bool { return false }

// Load decodes an object, and reads it again if the watch did not keep it. It returns nil for one that has gone since.
func (l *Live) Load(ctx context.Context, s *Stored) (*unstructured.Unstructured, error) {
	s, err := l.withText(ctx, s)
	if s == nil || err != nil {
		return nil, err
	}
	object, err := untyped.Decode(s.text)
	return &unstructured.Unstructured{Object: object}, err
}

// Mentioning visits the objects of a judged kind that have a text among their values. It asks the API server, since a watch may trail.
func (l *Live) Mentioning(ctx context.Context, kind schema.GroupVersionKind, namespace, text string, visit func(map[string]any) error) error {
	value, _ := jsonv2.Marshal(text, untyped.Lenient) // a string always encodes
	_, err := l.stores.of(kind).resource.eachIn(ctx, namespace, func(s *Stored) error {
		if !bytes.Contains(s.text, value) {
			return nil
		}
		if err := budgetOf(ctx).Cover(ctx, untyped.DecodedSize(s.text)); err != nil {
			return err
		}
		object, err := untyped.Decode(s.text)
		if err != nil {
			return err
		}
		return visit(object)
	})
	if isAbsent(err) {
		return nil
	}
	return err
}

func (l *Live) withText(ctx context.Context, s *Stored) (*Stored, error) {
	if s == nil || s.text != nil {
		return s, nil
	}
	whole, err := l.stores.of(s.GroupVersionKind()).resource.get(ctx, keyOf(s))
	if err != nil {
		return nil, fmt.Errorf("reading a %s: %w", s.Kind, err)
	}
	return whole, nil
}

func keyOf(s *Stored) types.NamespacedName {
	return types.NamespacedName{Namespace: s.Namespace, Name: s.Name}
}
