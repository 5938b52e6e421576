package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/gantry-admission/gantry/pkg/catalog"
)

// The API server cannot list instances by their template, and listing them all
// would let those of other templates use up the time. So a watch keeps an index.
// It is believed only once it is seen not to trail, and otherwise all are listed.

const (
	// maxCountTime leaves a review time to go by the watch alone.
	maxCountTime = time.Second
	// maxCatchUpTime is a hundred times what a watch trails by as a rule.
	maxCatchUpTime = 100 * time.Millisecond
	// fewInstances are read again one by one, in case one has just been mended or deleted.
	fewInstances = 8
)

// InstanceNames returns those of a template's instances that are not being deleted.
func (l *Live) InstanceNames(ctx context.Context, templateKind, name string) (names []types.NamespacedName, err error) {
	err = l.eachInstance(ctx, catalog.InstanceKinds[templateKind], name, func(s *Stored) error {
		names = append(names, keyOf(s))
		return nil
	})
	return names, err
}

// Instances visits the instances of a template that are not being deleted.
func (l *Live) Instances(ctx context.Context, templateKind, name string, visit func(*catalog.Instance)) error {
	return l.eachInstance(ctx, catalog.InstanceKinds[templateKind], name, func(s *Stored) error {
		object, err := l.Load(ctx, s)
		if object != nil {
			visit(catalog.NewInstance(object.Object))
		}
		return errors.Join(err, ctx.Err())
	})
}

func (l *Live) eachInstance(ctx context.Context, kind, template string, visit func(*Stored) error) error {
	store := l.stores.of(catalog.GroupVersionKind(kind))
	visitUser := func(s *Stored) error {
		if s == nil || s.Template != template || s.DeletionTimestamp != nil {
			return nil
		}
		return visit(s)
	}
	current, doubt := l.isCurrent(ctx, kind, template)
	switch {
	case isAbsent(doubt):
		return nil
	case !current && doubt == nil:
		_, err := store.resource.each(ctx, visitUser)
		if isAbsent(err) {
			return nil
		}
		return err
	}
	users := store.Using(template)
	for _, user := range users {
		if len(users) <= fewInstances && doubt == nil {
			var err error
			user, err = store.resource.get(ctx, keyOf(user))
			if err != nil {
				return err
			}
		}
		if err := visitUser(user); err != nil {
			return err
		}
	}
	return doubt
}

// isCurrent waits a moment for the watch to have as many instances as the API
// server, and every write for the template that this replica has admitted.
func (l *Live) isCurrent(ctx context.Context, kind, template string) (bool, error) {
	store := l.stores.of(catalog.GroupVersionKind(kind))
	if !store.HasSynced() {
		return false, nil
	}
	counting, cancel := context.WithTimeout(ctx, maxCountTime)
	defer cancel()
	now, err := store.resource.count(counting)
	if err != nil {
		return false, err
	}
	err = wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, maxCatchUpTime, true, func(context.Context) (bool, error) {
		order, malformed := resourceversion.CompareResourceVersion(store.GetStore().LastStoreSyncResourceVersion(), now.version)
		caughtUp := malformed == nil && order >= 0 || store.size.Load() == now.count
		return caughtUp && !l.awaits(kind, template), nil
	})
	return err == nil, nil
}

// awaitedWrite is an admitted write of an instance that the watch has not brought yet.
type awaitedWrite struct {
	kind       string
	generation int64
	templates  []string
}

// ExpectInstance says that a create or an update of an instance has been admitted. old is nil for a create.
func (l *Live) ExpectInstance(instance, old map[string]any) {
	written := unstructured.Unstructured{Object: instance}
	_, template := catalog.NewInstance(instance).Template()
	_, oldTemplate := catalog.NewInstance(old).Template()
	write := awaitedWrite{kind: written.GetKind(), generation: written.GetGeneration(), templates: []string{template, oldTemplate}}
	l.awaited.Add(written.GetUID(), write, trailingFor)
}

func (l *Live) awaits(kind, template string) bool {
	return slices.ContainsFunc(l.awaited.Keys(), func(uid any) bool {
		entry, _ := l.awaited.Get(uid)
		write, _ := entry.(awaitedWrite)
		return write.kind == kind && slices.Contains(write.templates, template)
	})
}

// arrivals ends the wait for each write that the watch brings.
func (l *Live) arrivals() toolscache.ResourceEventHandler {
	arrived := func(object any) {
		stored := object.(*Stored)
		entry, _ := l.awaited.Get(stored.UID)
		if write, isAwaited := entry.(awaitedWrite); isAwaited && stored.Generation >= write.generation {
			l.awaited.Remove(stored.UID)
		}
	}
	return toolscache.ResourceEventHandlerFuncs{AddFunc: arrived, UpdateFunc: func(_, updated any) { arrived(updated) }}
}
