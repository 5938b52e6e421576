package fieldpath_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

func TestASearchKnowsWhereEachFieldIs(t *testing.T) {
	object := Object(t, `{x: 1, c: {x: 2, other: 3}, b: [{}, {x: 4}, [{x: 5}], {}, {}, {}, {}, {}, {}, {}, {x: 6}], a: {x: {x: 7}}}`)
	places := map[string]string{}
	var found []string
	for _, match := range fieldpath.Search(object, field.NewPath("spec"), "top", func(f fieldpath.Field) bool {
		places[fmt.Sprint(f.Value)] = fmt.Sprint(f.Parent, " ", f.IsOfItem)
		return f.Key == "x"
	}) {
		found = append(found, fmt.Sprint(match.Path, " in ", places[fmt.Sprint(match.Value)]))
	}
	Equal(t, "the matches", []string{
		"spec.a.x in a false", "spec.a.x.x in x false", "spec.b[1].x in b true", "spec.b[2][0].x in b true", "spec.b[10].x in b true",
		"spec.c.x in c false", "spec.x in top false",
	}, found)
}
