package resolve

import (
	"fmt"
	"sync"

	"k8s.io/utils/lru"
)

// celCache keeps what was built from expressions. A program is far larger than
// its text, so the text in all is bounded as well as the count. There is room
// for the conditions of two Workflows at their limits.
type celCache[T any] struct {
	mu      sync.Mutex
	entries *lru.Cache
	bytes   int
}

func newCELCache[T any]() *celCache[T] {
	c := &celCache[T]{}
	c.entries = lru.NewWithEvictionFunc(2*maxOverrides, func(expression lru.Key, _ any) { c.bytes -= len(expression.(string)) })
	return c
}

// get keeps an error too, since the same text always gives the same one.
func (c *celCache[T]) get(expression string, build func(string) (T, error)) (none T, _ error) {
	if len(expression) > maxExpressionBytes {
		return none, limitError(fmt.Sprintf("is %d bytes long, and the limit is %d; shorten it", len(expression), maxExpressionBytes))
	}
	c.mu.Lock()
	built, found := c.entries.Get(expression)
	if !found {
		built = sync.OnceValues(func() (T, error) { return build(expression) })
		c.entries.Add(expression, built)
		c.bytes += len(expression)
		for c.bytes > 2*maxCELBytes {
			c.entries.RemoveOldest()
		}
	}
	c.mu.Unlock()
	return built.(func() (T, error))()
}
