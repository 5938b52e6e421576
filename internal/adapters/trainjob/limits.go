package trainjob

import (
	"fmt"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// The limits bound the work on the pods of one run. Past one the run is refused,
// since a pass would let size alone get a faulty pod admitted.
const (
	// maxJobs is as many as Trainer allows in a runtime patch.
	maxJobs = 100
	// maxPatches is the CRD's own limit.
	maxPatches = 16
	// maxPodValues and maxPodBytes are for all the pods together. Each has a copy of the trainer's settings.
	maxPodValues = 250_000
	maxPodBytes  = 8 << 20
	// maxMergeSteps allows for a list of 2,000 items that a runtime patch adds to.
	maxMergeSteps = 4_000_000
)

// limitError says that a run is too large to follow, and what to do.
type limitError string

func (e limitError) Error() string { return string(e) }

// work is what building the pods has taken so far.
type work struct{ values, bytes, mergeSteps int }

func (w *work) addPod(template any) error {
	size := untyped.ExtentOf(template)
	w.values += size.Values
	w.bytes += size.Bytes
	if w.values > maxPodValues || w.bytes > maxPodBytes {
		return limitError(fmt.Sprintf("its pods have more than %d values or %d MiB together; move large data into an image or a volume",
			maxPodValues, maxPodBytes>>20))
	}
	return nil
}

func (w *work) addMerge(template, patch map[string]any) error {
	w.mergeSteps += mergeSteps(template, patch)
	if w.mergeSteps > maxMergeSteps {
		return limitError("its runtime patches merge lists of thousands of items; shorten them, or write them in the runtime")
	}
	return nil
}

// mergeSteps is about what a strategic merge takes, which compares each item of a list with every other.
func mergeSteps(base, patch any) (steps int) {
	switch patch := patch.(type) {
	case map[string]any:
		fields, _ := base.(map[string]any)
		for key, child := range patch {
			steps += mergeSteps(fields[key], child)
		}
	case []any:
		items, _ := base.([]any)
		if len(items) == 0 {
			return 0
		}
		byName := map[string]any{}
		for _, item := range items {
			byName[untyped.NameOf(item)] = item
		}
		for _, item := range patch {
			steps += mergeSteps(byName[untyped.NameOf(item)], item)
		}
		both := len(items) + len(patch)
		steps += both * both
	}
	return steps
}
