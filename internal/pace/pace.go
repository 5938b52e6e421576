// Package pace tells Go's garbage collector when to run. By itself it does whenever the heap has doubled.
// That is too often for the 10 MiB of an idle server, and too seldom for the 45 MiB that 5,000 nodes take.
package pace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

const (
	// minGCPercent keeps collecting a large heap from taking most of the CPU.
	minGCPercent = 70
	maxGCPercent = 400
	// overhead is what the runtime needs beside the heap.
	overhead = 20 << 20
)

// Collector is the pace of one process. Its sizes are in bytes.
type Collector struct {
	// Headroom is the garbage that may pile up between collections.
	Headroom uint64
	// UsualLimit is the memory above which the runtime collects sooner and gives pages back at once, so that a burst leaves no high peak.
	UsualLimit int64
	// LimitFactor raises that limit for a large heap, to so many times what is in use.
	LimitFactor float64
}

var isStarted atomic.Bool

// Start gives the process a fixed headroom in place of a doubling, unless GOGC is set.
func (c Collector) Start() {
	if os.Getenv("GOGC") == "" {
		isStarted.Store(true)
		c.adjust(debug.SetMemoryLimit(-1))
	}
}

// adjust keeps below the limit that GOMEMLIMIT has set.
func (c Collector) adjust(givenLimit int64) {
	live := read("/gc/heap/live:bytes")
	percent := min(max(100*c.Headroom/max(live, 1), minGCPercent), maxGCPercent)
	limit := max(c.UsualLimit, int64(float64(live)*c.LimitFactor)+overhead)
	if batches.Load() > 0 {
		roomForGarbage := limit - overhead - int64(live)
		limit += roomForGarbage
		percent *= 2
	}
	debug.SetGCPercent(int(percent))
	debug.SetMemoryLimit(min(givenLimit, limit))
	runtime.AddCleanup(new(*int), c.adjust, givenLimit) // again after the next collection
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
