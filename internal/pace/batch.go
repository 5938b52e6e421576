package pace

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// cpusPerCollector is how many CPUs it takes for Go to give the collector one of its own. With fewer, a collection
	// drags on beside busy workers, and slows all their writes meanwhile. It costs less when they stand still for it.
	cpusPerCollector = 4
	minItems         = 200
	// percentUsed is how much of the headroom a batch uses. Go starts no collection of its own below 70.
	percentUsed = 37
	// minGarbage keeps a tight GOMEMLIMIT from causing a pause for every item.
	minGarbage = 8 << 20
)

// batches counts those that run. Meanwhile the headroom is doubled.
var batches atomic.Int32

// Batch has its workers stand still while garbage is collected. A nil one does nothing.
type Batch struct {
	mu sync.Mutex
	// collected is the heap as it was first seen after the last collection.
	collected heap
}

// StartBatch returns nil where pauses would gain nothing. Each item must allocate little, since none is interrupted.
func StartBatch(items int) *Batch {
	if items < minItems || !isStarted.Load() || runtime.GOMAXPROCS(0) >= cpusPerCollector {
		return nil
	}
	batches.Add(1)
	now := readHeap()
	now.allocated -= now.garbage
	return &Batch{collected: now}
}

// End leaves collecting to Go again.
func (b *Batch) End() {
	if b != nil {
		batches.Add(-1)
	}
}

// Pause is for a worker between two items. If a collection is due, it starts one and waits for it.
func (b *Batch) Pause() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := readHeap()
	if now.collections != b.collected.collections {
		b.collected = now
	}
	if now.allocated-b.collected.allocated <= max(now.headroom/100*percentUsed, minGarbage) {
		return
	}
	go runtime.GC() // which goes on to sweep, and no worker need wait for that
	for b.collected.collections == now.collections {
		time.Sleep(100 * time.Microsecond)
		b.collected = readHeap()
	}
}

type heap struct {
	// collections and allocated are totals since the process started.
	collections, allocated uint64
	// garbage is the bytes beyond what was last found live, and headroom how many the collector allows.
	garbage, headroom uint64
}

func readHeap() heap {
	live := read("/gc/heap/live:bytes")
	return heap{
		collections: read("/gc/cycles/total:gc-cycles"),
		allocated:   read("/gc/heap/allocs:bytes"),
		garbage:     max(read("/memory/classes/heap/objects:bytes"), live) - live,
		headroom:    max(read("/gc/heap/goal:bytes"), live) - live,
	}
}
