package admission

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

// A crowd of reviews could take all of the server's memory, and with it every
// deploy. So a review reserves memory for its body before that is read, and again
// for its objects before they are decoded, and for what it reads from the cluster. Large reviews have a pool of their
// own, and never keep a usual one waiting.

var errNoMemory = errors.New("was not judged, since other requests of its size take all the memory for them; try again")

// pool is a number of bytes that reviews share.
type pool struct {
	free *semaphore.Weighted
	size int64
}

func newPool(size int64) pool { return pool{free: semaphore.NewWeighted(size), size: size} }

// memoryLimiter has one pool for usual reviews and one for large ones.
type memoryLimiter struct {
	usual, large pool
	// maxUnreserved is about what a connection takes anyway.
	maxUnreserved int64
	// maxUsual is several times what a published Workflow or template takes.
	maxUsual int64
}

func newBodyLimiter() memoryLimiter {
	return memoryLimiter{usual: newPool(16 << 20), large: newPool(16 << 20), maxUnreserved: 32 << 10, maxUsual: 256 << 10}
}

// newObjectLimiter is for decoded reviews. Judging one takes a few times as much.
func newObjectLimiter() memoryLimiter {
	return memoryLimiter{usual: newPool(32 << 20), large: newPool(32 << 20), maxUsual: 512 << 10}
}

// newCallLimiter is for what reviews read, or for what they get back. A usual runtime needs no reservation.
func newCallLimiter() memoryLimiter {
	return memoryLimiter{usual: newPool(4 << 20), large: newPool(8 << 20), maxUnreserved: 64 << 10, maxUsual: 512 << 10}
}

// poolFor returns a pool, and how much of it some bytes take. What is larger than its pool has that to itself.
func (l memoryLimiter) poolFor(bytes int64) (pool, int64) {
	if bytes > l.maxUsual {
		return l.large, min(bytes, l.large.size)
	}
	return l.usual, min(bytes, l.usual.size)
}

// tryReserve returns nil where it would have to wait.
func (l memoryLimiter) tryReserve(bytes int64) (release func()) {
	p, bytes := l.poolFor(bytes)
	if !p.free.TryAcquire(bytes) {
		return nil
	}
	return func() { p.free.Release(bytes) }
}

// hasQueue reports whether some review waits for the pool of a size.
func (l memoryLimiter) hasQueue(bytes int64) bool {
	p, _ := l.poolFor(bytes)
	return !p.free.TryAcquire(0) // which fails only where it would jump the queue
}

// reserve waits for up to half of the time left, so that a crowd cannot leave pre-flight none.
func (l memoryLimiter) reserve(ctx context.Context, bytes int64) (release func(), _ error) {
	if bytes <= l.maxUnreserved {
		return func() {}, nil
	}
	p, bytes := l.poolFor(bytes)
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	if err := p.free.Acquire(ctx, bytes); err != nil {
		return nil, errNoMemory
	}
	return func() { p.free.Release(bytes) }, nil
}
