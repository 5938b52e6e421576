package admission

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// A review that cannot read its runtime knows nothing, and is turned away. One that
// cannot dry-run still has Gantry's own checks, as with a slow API server. Dry-runs
// take far longer, so they have memory of their own, and never keep a read waiting.

var errNoMemoryToDryRun = errors.New("other requests of its size take all the memory for dry-runs")

const (
	// slack lets the JobSet and the pods that are made from a runtime pass under one reservation.
	slack = 2
	// dryRunPoll is how often a dry-run that waits looks whether it is in the way.
	dryRunPoll = 10 * time.Millisecond
)

// callLimiters are shared by all reviews.
type callLimiters struct{ reads, dryRuns memoryLimiter }

// callBudget is one review's share. A review holds few of the objects of its calls at a time, so it reserves for the largest.
type callBudget struct {
	callLimiters
	// mayRead and mayDryRun are the sizes of object for which it needs no more.
	mayRead, mayDryRun atomic.Int64
	// isStarved says that a read was given up for want of memory.
	isStarved atomic.Bool

	reserving sync.Mutex
	release   func()
	isClosed  bool
}

// newCallBudget takes the size that the review has reserved for its own objects.
func newCallBudget(limiters callLimiters, ownBytes int64) *callBudget {
	b := &callBudget{callLimiters: limiters, release: func() {}}
	b.mayRead.Store(max(limiters.reads.maxUnreserved, slack*ownBytes))
	b.mayDryRun.Store(b.mayRead.Load())
	return b
}

func (b *callBudget) Cover(ctx context.Context, bytes int64) error {
	if bytes <= b.mayRead.Load() {
		return nil
	}
	b.reserving.Lock()
	defer b.reserving.Unlock()
	switch {
	case bytes <= b.mayRead.Load():
		return nil
	case b.isStarved.Load():
		return errNoMemory
	}
	b.release() // or reviews that each hold a little could all wait for more
	b.release = func() {}
	release, _ := b.reads.reserve(ctx, bytes)
	if !b.exchange(release, bytes) {
		b.isStarved.Store(true)
		return errNoMemory
	}
	return nil
}

func (b *callBudget) CoverDryRun(ctx context.Context, bytes int64) error {
	if bytes <= b.mayDryRun.Load() {
		return nil
	}
	b.reserving.Lock()
	defer b.reserving.Unlock()
	// The new reservation takes the place of the one for what has been read.
	bytes = max(bytes, b.mayRead.Load()/slack)
	return wait.PollUntilContextCancel(ctx, dryRunPoll, true, func(context.Context) (bool, error) {
		switch {
		case bytes <= b.mayDryRun.Load():
			return true, nil
		case b.exchange(b.dryRuns.tryReserve(bytes), bytes):
			b.mayDryRun.Store(slack * bytes)
			return true, nil
		case b.reads.hasQueue(bytes):
			return false, errNoMemoryToDryRun
		}
		return false, nil
	})
}

// exchange gives the current reservation up for a new one, which is nil where none could be had.
func (b *callBudget) exchange(release func(), bytes int64) bool {
	switch {
	case release == nil:
		return false
	case b.isClosed: // a read that was started ahead has outlived the review
		release()
		return false
	}
	b.release()
	b.release = release
	b.mayRead.Store(max(b.mayRead.Load(), slack*bytes))
	return true
}

func (b *callBudget) close() {
	b.reserving.Lock()
	defer b.reserving.Unlock()
	b.release()
	b.release, b.isClosed = func() {}, true
}
