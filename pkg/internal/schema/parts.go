package schema

// A new version of a template repeats most of the last one, and most properties
// take one of a few forms. Where nothing refers to anything else, a schema is
// sound if its parts are, so only the parts that are new need the compiler.

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/lru"
)

// soundParts holds, by content, the work of checking each sound part's defaults.
var soundParts = lru.New(4096)

// soundInParts reports that judgeWhole would find nothing. In doubt it says no.
func soundInParts(nodes []node) bool {
	for _, n := range nodes {
		for keyword := range n.fields {
			if strings.HasPrefix(keyword, "$") { // a reference, an ID or another draft
				return false
			}
		}
	}
	budget := maxWork
	return isSound(nodes[0].fields, &budget)
}

// isSound judges a schema apart from its properties, unless it has a default, which they apply to.
func isSound(schema any, budget *int) bool {
	fields, ok := schema.(map[string]any)
	if !ok {
		return false
	}
	part := maps.Clone(fields)
	if _, isText := part["description"].(string); isText {
		delete(part, "description")
	}
	_, hasDefault := part["default"]
	if properties, ok := part["properties"].(map[string]any); ok && !hasDefault {
		delete(part, "properties")
		for _, property := range properties {
			if !isSound(property, budget) {
				return false
			}
		}
	}

	key, _ := measure(part, "") // the whole was within the limits
	work, known := soundParts.Get(key)
	if !known {
		found, spent := judgeWhole(positions(part, field.NewPath("")), DefaultsApplied)
		if len(found) > 0 {
			return false
		}
		work = spent
		soundParts.Add(key, work)
	}
	*budget -= work.(int)
	return *budget >= 0
}
