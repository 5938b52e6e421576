package untyped

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gantry-admission/gantry/internal/testkit"
)

// nearMisses are values that are easily taken for each other.
func nearMisses(t *testing.T) []any {
	return testkit.Object(t, `values: [null, "", 0, 0.5, false, "0", "AAAAAAAA", 4702111234474983745, [], {}, [[]], [{}], [null], [a, b], [b, a], [[a], b],
  {a: null}, {a: {}}, {a: []}, {a: b}, {b: a}, {a: a, b: b}, {a: b, b: a}, {a: {b: c}}]`)["values"].([]any)
}

func TestOnlyEqualValuesAreEqualAndHashAlike(t *testing.T) {
	for i, a := range nearMisses(t) {
		for j, b := range nearMisses(t) {
			if DeepEqual(a, b) != (i == j) || (Hash(a) == Hash(b)) != (i == j) {
				t.Errorf("of %#v and %#v, DeepEqual says %t and the hashes say %t", a, b, DeepEqual(a, b), Hash(a) == Hash(b))
			}
		}
	}
}

func TestAPoolSharesWhatIsEqualAndChangesNoValue(t *testing.T) {
	first, second := testkit.Workflow(t, "$trainer.image: a"), testkit.Workflow(t, "$trainer.image: b")
	first["status"], second["status"] = nearMisses(t), nearMisses(t)
	want := runtime.DeepCopyJSONValue([]any{first, second})
	pool := Pool{}
	pool.Share(first)
	pool.Share(second)
	testkit.Equal(t, "the objects", want, any([]any{first, second}))

	isShared := func(path string) bool {
		return reflect.ValueOf(testkit.Get(first, path)).Pointer() == reflect.ValueOf(testkit.Get(second, path)).Pointer()
	}
	testkit.Equal(t, "the dependencies and the job template are shared", []bool{true, false}, []bool{isShared("spec.dependencies"), isShared("spec.jobTemplate")})
}

func TestAValueIsCheckedUntilItPasses(t *testing.T) {
	passed, calls := NewPassed(), 0
	check := func(value any, answer bool) bool {
		return passed.Check(value, func() bool {
			calls++
			return answer
		})
	}
	answers := []bool{check("a", false), check("a", true), check("a", true), check("b", false)}
	testkit.Equal(t, "the answers", []bool{false, true, true, false}, answers)
	testkit.Equal(t, "the calls", 3, calls)
}
