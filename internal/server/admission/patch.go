package admission

import (
	"reflect"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// diff returns the operations that turn one decoded value into another, and
// touch nothing that is equal. The library's own differ would decode both
// objects again, and takes quadratic time on lists.
func diff(before, after any, path string) (patch []jsonpatch.Operation) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	switch after := after.(type) {
	case map[string]any:
		if before, ok := before.(map[string]any); ok {
			return diffObjects(before, after, path)
		}
	case []any:
		if before, ok := before.([]any); ok {
			return diffLists(before, after, path)
		}
	}
	return []jsonpatch.Operation{jsonpatch.NewOperation("replace", path, after)}
}

func diffObjects(before, after map[string]any, path string) (patch []jsonpatch.Operation) {
	for _, key := range fieldpath.Keys(before, after) {
		old, was := before[key]
		value, is := after[key]
		switch at := path + "/" + pointerEscaper.Replace(key); {
		case !is:
			patch = append(patch, jsonpatch.NewOperation("remove", at, nil))
		case !was:
			patch = append(patch, jsonpatch.NewOperation("add", at, value))
		default:
			patch = append(patch, diff(old, value, at)...)
		}
	}
	return patch
}

func diffLists(before, after []any, path string) (patch []jsonpatch.Operation) {
	// Leaving out a shared tail keeps an insertion or a removal from shifting it.
	for len(before) > 0 && len(after) > 0 && reflect.DeepEqual(before[len(before)-1], after[len(after)-1]) {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	for i, item := range after {
		if at := path + "/" + strconv.Itoa(i); i < len(before) {
			patch = append(patch, diff(before[i], item, at)...)
		} else {
			patch = append(patch, jsonpatch.NewOperation("add", at, item))
		}
	}
	for i := len(before) - 1; i >= len(after); i-- {
		patch = append(patch, jsonpatch.NewOperation("remove", path+"/"+strconv.Itoa(i), nil))
	}
	return patch
}
