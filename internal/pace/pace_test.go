package pace

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestTheCollectorsPaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	const headroom = 20 << 20
	Collector{Headroom: headroom, UsualLimit: 108 << 20, LimitFactor: 1.5}.Start()
	settlesAt := func(want uint64) {
		t.Helper()
		percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
			runtime.GC()
			metrics.Read(percent)
			if percent[0].Value.Uint64() == want {
				return
			}
		}
		t.Fatalf("GOGC is %d, and not %d", percent[0].Value.Uint64(), want)
	}
	large := make([]byte, 4*headroom)
	settlesAt(minGCPercent)
	runtime.KeepAlive(large)
	settlesAt(maxGCPercent)
}
