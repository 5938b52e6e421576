package server

// Go collects whenever the heap has doubled. That is too often for the 10 MiB of
// an idle server, and too seldom for the 45 MiB that 5,000 nodes take.

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is the garbage that may pile up between collections.
	headroom = 20 << 20
	// minGCPercent keeps collecting a large heap from taking most of the CPU.
	minGCPercent = 70
	maxGCPercent = 400
	// usualLimit is the memory above which the runtime collects sooner and gives pages back at once, so that a burst leaves no high peak.
	usualLimit = 108 << 20
)

// PaceCollector gives the process a fixed headroom in place of a doubling, unless GOGC is set.
func PaceCollector() {
	if os.Getenv("GOGC") == "" {
		adjust(debug.SetMemoryLimit(-1))
	}
}

// adjust keeps below the limit that GOMEMLIMIT has set.
func adjust(givenLimit int64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	debug.SetMemoryLimit(min(givenLimit, max(usualLimit, int64(live[0].Value.Uint64())*3/2+headroom)))
	runtime.AddCleanup(new(*int), adjust, givenLimit) // again after the next collection
}

func gcPercent(liveBytes uint64) int {
	return int(min(max(100*headroom/max(liveBytes, 1), minGCPercent), maxGCPercent))
}
