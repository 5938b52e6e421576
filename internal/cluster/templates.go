package cluster

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Template returns nil if there is none of that name. fresh goes past the watch.
func (l *Live) Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	return memoizeForCLI(l, nameKey(kind, name), func() (*catalog.Template, error) { return l.readTemplate(ctx, kind, name, fresh) })
}

func (l *Live) readTemplate(ctx context.Context, kind, name string, fresh bool) (_ *catalog.Template, err error) {
	store, key := l.stores.of(catalog.GroupVersionKind(kind)), types.NamespacedName{Name: name}
	stored := store.Find(key)
	if stored == nil || fresh || l.trails(kind, name) { // it may have been made a moment ago
		stored, err = store.resource.get(ctx, key)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", kind, err)
	}
	if stored == nil {
		return nil, nil
	}
	if template := l.compiled.find(stored); template != nil {
		return template, nil
	}
	stored, err = l.withText(ctx, stored)
	if stored == nil || err != nil {
		return nil, err
	}
	return l.compiled.add(stored)
}

// TemplateNames returns the names that are known, for hints.
func (l *Live) TemplateNames(ctx context.Context, kind string) (names []string) {
	store := l.stores.of(catalog.GroupVersionKind(kind))
	if store.HasSynced() {
		return store.GetStore().ListKeys()
	}
	_, _ = store.resource.each(ctx, func(s *Stored) error { // a hint can do without
		names = append(names, s.Name)
		return nil
	})
	return names
}
