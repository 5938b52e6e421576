package schema

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"

	. "github.com/gantry-admission/gantry/internal/testkit"
)

// agrees checks that the parts of a schema hide no fault of the whole, and reports whether they decided.
func agrees(t T, document map[string]any) bool {
	if _, problem := measure(document, ""); problem != "" {
		return false
	}
	nodes := positions(liftRequired(document).(map[string]any), field.NewPath("schema"))
	if checkNodes(nodes) != nil || !soundInParts(nodes) {
		return false
	}
	found, _ := judgeWhole(nodes, DefaultsApplied)
	Equal(t, fmt.Sprint("the faults of ", document), []string{}, Places(found))
	Equal(t, "it compiles", true, Compile(document) != nil)
	return true
}

func drawSchema(t *rapid.T, depth int) map[string]any {
	schema := map[string]any{}
	for _, keyword := range rapid.SliceOfN(rapid.SampledFrom([]string{
		"type: string", "type: integer", "type: object", "description: a", "description: 7", "default: a", "default: 1", "default: {a: 1}",
		"required: [a]", "required: true", "minimum: 2", "minimum: a", "enum: [a]", "enum: []", "additionalProperties: false", "properties: []",
		"$ref: '#'", "items: {type: string, default: 1}",
	}), 0, 2).Draw(t, "keywords") {
		Edit(t, schema, keyword)
	}
	if depth > 0 {
		properties := map[string]any{}
		for _, name := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "description", "default", "a/b %"}), 0, 2).Draw(t, "names") {
			properties[name] = drawSchema(t, depth-1)
		}
		schema["properties"] = properties
	}
	return schema
}

func TestPartsHideNoFaultOfTheWhole(t *testing.T) {
	decided, schemas := 0, rapid.Custom(func(t *rapid.T) map[string]any { return drawSchema(t, 2) })
	for seed := range 3000 {
		if agrees(t, schemas.Example(seed)) {
			decided++
		}
	}
	Equal(t, "the parts decided some schemas, and not all", true, 300 < decided && decided < 2700)
}

func FuzzParts(f *testing.F) {
	f.Add([]byte(`{"description":"d","required":["a"],"properties":{"a~/%41":{"enum":[1],"default":1,"properties":{"":{"items":[{"not":{}}]}}}}}`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var document map[string]any
		if json.Unmarshal(encoded, &document) == nil && document != nil {
			agrees(t, document)
		}
	})
}
