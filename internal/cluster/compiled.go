package cluster

import (
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// maxCompiledBytes holds over a hundred templates like the largest published one.
const maxCompiledBytes = 32 << 20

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
	object, err := untyped.Decode(s.text)
	if err != nil {
		return nil, err
	}
	size := untyped.DecodedSize(s.text) + compiledSize(fieldpath.At[any](object, "spec", "configSchema"))
	entry := compiledTemplate{Template: catalog.NewTemplate(object), bytes: size}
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

// forgetStale drops each revision as the watch sees it go.
func (c *compiledTemplates) forgetStale() toolscache.ResourceEventHandler {
	forget := func(object any) {
		if s, ok := object.(*Stored); ok {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.entries.Remove(revision{uid: s.UID, generation: s.Generation})
		}
	}
	return toolscache.ResourceEventHandlerFuncs{
		DeleteFunc: forget,
		UpdateFunc: func(old, updated any) {
			if old.(*Stored).Generation != updated.(*Stored).Generation {
				forget(old)
			}
		},
	}
}

// compiledSize errs on the high side for a schema, compiled both as it is and as bobrapet widens it.
func compiledSize(schema any) (bytes int64) {
	const (
		perSubschema   = 4 << 10
		perPatternByte = 256
		// A repeat such as a{999} is written out when it is compiled.
		perRepeat = 128 << 10
	)
	patternSize := func(pattern string) int64 {
		return int64(perPatternByte*len(pattern) + perRepeat*strings.Count(pattern, "{"))
	}
	switch schema := schema.(type) {
	case map[string]any:
		bytes = perSubschema + patternSize(fieldpath.At[string](schema, "pattern"))
		for pattern := range fieldpath.At[map[string]any](schema, "patternProperties") {
			bytes += patternSize(pattern)
		}
		for _, child := range schema {
			bytes += compiledSize(child)
		}
	case []any:
		for _, item := range schema {
			bytes += compiledSize(item)
		}
	case bool:
		bytes = perSubschema
	}
	return bytes
}
