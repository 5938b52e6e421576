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
)

// PaceCollector gives the process a fixed headroom in place of a doubling, unless GOGC is set.
func PaceCollector() {
	if os.Getenv("GOGC") == "" {
		adjust(struct{}{})
	}
}

func adjust(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*int), adjust, struct{}{}) // again after the next collection
}

func gcPercent(liveBytes uint64) int {
	return int(min(max(100*headroom/max(liveBytes, 1), minGCPercent), maxGCPercent))
}
