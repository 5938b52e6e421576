package engine

import "sync"

// Memo keeps what a mutator has worked out from a manifest alone, while that is admitted to one cluster after another.
type Memo struct {
	once  sync.Once
	value any
}

// Remember computes its value once for a memo, and each time for nil.
func Remember[T any](m *Memo, compute func() T) T {
	if m == nil {
		return compute()
	}
	m.once.Do(func() { m.value = compute() })
	return m.value.(T)
}
