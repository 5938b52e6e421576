package admission

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"
)

// A crowd of reviews could take all of the server's memory, and with it every
// deploy. So a review reserves memory for its body before that is read, and again
// for its objects before they are decoded. Large reviews have a pool of their
// own, and never keep a usual one waiting.

var errNoMemory = errors.New("was not read, since other requests of its size take all the memory for them; try again")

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

// reserve waits for up to half of the time left, so that a crowd cannot leave pre-flight none.
// What is larger than its pool has that to itself.
func (l memoryLimiter) reserve(ctx context.Context, bytes int64) (release func(), _ error) {
	if bytes <= l.maxUnreserved {
		return func() {}, nil
	}
	p := l.usual
	if bytes > l.maxUsual {
		p = l.large
	}
	bytes = min(bytes, p.size)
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
