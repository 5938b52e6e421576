package cluster

import (
	"sync"

	"k8s.io/utils/lru"
)

// unchanging is the version of all that a command reads: it sees the cluster as it first found it.
const unchanging = "once"

// memo keeps what was computed from the cluster, for as long as its version is the same.
type memo struct {
	mu      sync.Mutex
	entries *lru.Cache
}

func newMemo(size int) *memo { return &memo{entries: lru.New(size)} }

func (m *memo) forget(key string) { m.entries.Remove(key) }

// derive computes a value once, however many ask at the same time. It keeps no
// error, and nothing of the empty version, which is that of data read directly.
func derive[T any](m *memo, key, version string, compute func() (T, error)) (T, error) {
	if version == "" {
		return compute()
	}
	type entry struct {
		version string
		get     func() (T, error)
	}
	m.mu.Lock()
	found, _ := m.entries.Get(key)
	kept, _ := found.(entry)
	if kept.version != version {
		kept = entry{version: version, get: sync.OnceValues(compute)}
		m.entries.Add(key, kept)
	}
	m.mu.Unlock()

	value, err := kept.get()
	if err != nil {
		m.forget(key)
	}
	return value, err
}

// memoizeForCLI reads only once in a command. The server's answers come from its watches, and are never kept.
func memoizeForCLI[T any](l *Live, key string, read func() (T, error)) (T, error) {
	if l.cache != nil {
		return read()
	}
	return derive(l.derived, "once "+key, unchanging, read)
}
