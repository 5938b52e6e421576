package resolve

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func TestPatchingAPartGivesWhatPatchingTheWholeDoes(t *testing.T) {
	template := testkit.Object(t, `{a: {b: {c: [1, {d: 2}], e: {f: null, g: 3}}, "x/y": {z: 4}, "": {z: 5}}, h: 6}`)
	untouched := runtime.DeepCopyJSON(template)
	pointers := []string{
		"", "/", "a/b/e/g", "/a", "/h", "/h/i", "/a/b", "/a/b/c", "/a/b/c/-", "/a/b/c/0", "/a/b/c/1/d", "/a/b/c/7", "/a/b/e", "/a/b/e/", "/a/b/e/f", "/a/b/e/f/x",
		"/a/b/e/g", "/a/b/e/new", "/a/x~1y/z", "/a//z",
	}
	kinds := []string{"add", "remove", "replace", "move", "copy", "test"}
	random := rand.New(rand.NewPCG(1, 2))
	inPart := 0
	for range 5000 {
		var operations []any
		for range 1 + random.IntN(2) {
			operation := map[string]any{"op": kinds[random.IntN(len(kinds))], "path": pointers[random.IntN(len(pointers))], "value": int64(3)}
			if operation["op"] == "move" || operation["op"] == "copy" {
				operation["from"] = pointers[random.IntN(len(pointers))]
			}
			operations = append(operations, operation)
		}
		if got, ok := patchPart(template, operations); ok {
			inPart++
			want, _, err := patchWhole(template, operations)
			testkit.NoError(t, err)
			testkit.Equal(t, fmt.Sprint(operations), want, got)
		}
	}
	testkit.Equal(t, "many were applied to a part", true, inPart > 300)
	testkit.Equal(t, "the template", untouched, template)
}
