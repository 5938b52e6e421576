package reapply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/resolve"
)

var (
	escaper   = strings.NewReplacer("~", "~0", "/", "~1")
	unescaper = strings.NewReplacer("~1", "/", "~0", "~")
)

// Overlay writes into spec what a resolution changed, and nothing else: other
// fields keep their spelling, their empty values and what Gantry does not know.
// It removes the overrides and returns the changed paths for the record.
func Overlay(spec map[string]any, result *resolve.Result) (changed []string) {
	delete(spec, "overrides")
	return overlay(spec, result.Base, result.Spec, "")
}

func overlay(written, before, after map[string]any, parent string) (changed []string) {
	for _, key := range fieldpath.Keys(before, after) {
		value, kept := after[key]
		if untyped.DeepEqual(before[key], value) {
			continue
		}
		pointer := parent + "/" + escaper.Replace(key)
		writtenChild, isWritten := written[key].(map[string]any)
		beforeChild, wasObject := before[key].(map[string]any)
		afterChild, isObject := value.(map[string]any)
		switch {
		case isWritten && wasObject && isObject:
			changed = append(changed, overlay(writtenChild, beforeChild, afterChild, pointer)...)
			continue
		case kept:
			written[key] = runtime.DeepCopyJSONValue(keepSpelling(written[key], before[key], value))
		default:
			delete(written, key)
		}
		changed = append(changed, pointer)
	}
	return changed
}

// keepSpelling returns a changed list with its unchanged items as they were written.
func keepSpelling(written, before, after any) any {
	writtenItems, _ := written.([]any)
	beforeItems, _ := before.([]any)
	items, isList := after.([]any)
	if !isList || len(writtenItems) != len(beforeItems) {
		return after
	}
	items = slices.Clone(items)
	for i := range min(len(items), len(beforeItems)) {
		if untyped.DeepEqual(items[i], beforeItems[i]) {
			items[i] = writtenItems[i]
		}
	}
	return items
}
