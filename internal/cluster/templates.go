package cluster

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	"github.com/gantry-admission/gantry/internal/object/rawjson"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Template returns nil if there is none of that name. fresh goes past the watch.
func (l *Live) Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	return memoizeForCLI(l, nameKey(kind, name), func() (*catalog.Template, error) { return l.readTemplate(ctx, kind, name, fresh) })
}

func (l *Live) readTemplate(ctx context.Context, kind, name string, fresh bool) (_ *catalog.Template, err error) {
	store, key := l.stores[kind], types.NamespacedName{Name: name}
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
	store := l.stores[kind]
	if store.HasSynced() {
		return store.GetStore().ListKeys()
	}
	_, _ = store.resource.each(ctx, func(s *Stored) error { // a hint can do without
		names = append(names, s.Name)
		return nil
	})
	return names
}

// maxCompiledBytes holds some 200 templates like the largest published one.
const maxCompiledBytes = 16 << 20

// compiledTemplates keeps the templates that were last used, with their compiled schemas.
type compiledTemplates struct {
	mu      sync.Mutex
	entries *lru.Cache
	bytes   int64
}

// revision is the same while only a template's status changes.
type revision struct {
	uid        types.UID
	generation int64
}

type compiledTemplate struct {
	*catalog.Template
	bytes int64
}

func newCompiledTemplates() *compiledTemplates {
	c := &compiledTemplates{}
	c.entries = lru.NewWithEvictionFunc(0, func(_ lru.Key, entry any) { c.bytes -= entry.(compiledTemplate).bytes })
	return c
}

func (c *compiledTemplates) find(s *Stored) *catalog.Template {
	entry, _ := c.entries.Get(revision{uid: s.UID, generation: s.Generation})
	kept, _ := entry.(compiledTemplate)
	return kept.Template
}

func (c *compiledTemplates) add(s *Stored) (*catalog.Template, error) {
	object, err := rawjson.Decode(s.text)
	if err != nil {
		return nil, err
	}
	entry := compiledTemplate{Template: catalog.NewTemplate(object), bytes: rawjson.DecodedSize(s.text)}
	key := revision{uid: s.UID, generation: s.Generation}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries.Remove(key) // another request may have added it meanwhile
	c.entries.Add(key, entry)
	c.bytes += entry.bytes
	for c.bytes > maxCompiledBytes {
		c.entries.RemoveOldest()
	}
	return entry.Template, nil
}
