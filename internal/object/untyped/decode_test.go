package untyped

import (
	"testing"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/gantry-admission/gantry/internal/testkit"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0, 1.0, 1e3, 9007199254740993, 9223372036854775808, true, null, [], {}], "a": "\ud83d\ude00\ud83d", "b": {"c": "` + "\xff" + `"}}`,
		`{"a": [1, -0, 1.0, 1e3, 9007199254740993, 9223372036854775808]}`, `{"a": 1e999}`, `{} {}`, `{"a": [}`, `null`, `[]`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var want map[string]any
		if json.Unmarshal(raw, &want) != nil {
			want = nil
		}
		got, err := Decode(raw)
		testkit.Equal(t, "the object that Kubernetes decodes", want, got)
		testkit.Equal(t, "it fails", want == nil, err != nil)
	})
}

func TestVersionsKeepTheirOwnSpecs(t *testing.T) {
	var versions Versions
	for _, text := range []string{
		`{"spec":{"a":1},"b":1}`, `{"spec":{"a":1},"b":2}`, `{"spec":{"a":12}}`, `{"spec":1}`, `{"spec":12}`, `{"b":{"spec":{"a":12}}}`,
	} {
		got, err := versions.Decode([]byte(text))
		testkit.NoError(t, err)
		testkit.Equal(t, text, testkit.Object(t, text), got)
	}
}
