package pace

import (
	"runtime"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestOnlyALargeBatchOnFewCPUsPauses(t *testing.T) {
	defer isStarted.Store(isStarted.Swap(true))
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for cpus, want := range map[int]int32{2: 1, 8: 0} {
		runtime.GOMAXPROCS(cpus)
		Equal(t, "a small batch is nil", true, StartBatch(1) == nil)
		batch := StartBatch(minItems)
		batch.Pause()
		Equal(t, "the batches that pause", want, batches.Load())
		batch.End()
		Equal(t, "those after its end", int32(0), batches.Load())
	}
}

func TestAPauseEndsWithACollection(t *testing.T) {
	runtime.GC()
	before := readHeap()
	batch := Batch{collected: before}
	batch.collected.allocated -= 10 * max(before.headroom, minGarbage)
	batch.Pause()
	Equal(t, "garbage was collected", true, readHeap().collections > before.collections)
}
