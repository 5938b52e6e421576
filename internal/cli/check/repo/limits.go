package repo

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/metrics"
	"sync"
	"time"
)

// The limits of one build or rendering. A few patches that each double an object, or a loop in a template, would take any amount.
const (
	maxBuildBytes = 1 << 30
	maxBuildTime  = 3 * time.Minute
)

// errRunsAway ends the command, since neither kustomize nor a template can be stopped in any other way.
var errRunsAway = fmt.Errorf("building it takes more than the limit of %d MiB or %s; copy less with its patches, replacements or templates, or leave it out with --exclude",
	maxBuildBytes>>20, maxBuildTime)

func isRunaway(err error) bool { return errors.Is(err, errRunsAway) }

// withinLimits runs another project's code on the user's files. It returns errRunsAway while that still runs.
func withinLimits[T any](work func() (T, error)) (none T, _ error) {
	defer silenceLibraries()()
	var result T
	done, before := make(chan error, 1), heapBytes()
	go func() {
		err := errors.New("it has crashed the library")
		defer func() {
			_ = recover() // its value may quote the files
			done <- err
		}()
		result, err = work()
	}()
	deadline := time.Now().Add(maxBuildTime)
	for looks := time.Tick(20 * time.Millisecond); heapBytes() < before+maxBuildBytes && time.Now().Before(deadline); {
		select {
		case err := <-done:
			return result, err
		case <-looks:
		}
	}
	return none, errRunsAway
}

func heapBytes() uint64 {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return heap[0].Value.Uint64()
}

var silence sync.Mutex

// silenceLibraries drops the warnings of kustomize and Helm, which write to the process's stderr and have no option for it. Helm's quote values.
func silenceLibraries() (restore func()) {
	silence.Lock()
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = nil // a write to it fails, which they ignore
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
		silence.Unlock()
	}
}
