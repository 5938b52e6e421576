package resolve

// A merge replaces most lists whole, although upstream's API comments say that
// named lists merge. The usual victim is the user's own env.

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// droppedItems reports named items that a list had before a merge and lacks
// after it. Clearing a list is taken to be meant.
func droppedItems(before, after any, path *field.Path, fix string) []finding.Finding {
	var found []finding.Finding
	switch after := after.(type) {
	case map[string]any:
		if before, ok := before.(map[string]any); ok {
			for _, key := range fieldpath.Keys(after, nil) {
				found = append(found, droppedItems(before[key], after[key], path.Child(key), fix)...)
			}
		}
	case []any:
		before, _ := before.([]any)
		kept := map[string]int{}
		for i, item := range slices.Backward(after) {
			kept[itemName(item)] = i
		}
		var lost []string
		seen := sets.New("")
		for _, item := range before {
			name := itemName(item)
			if seen.Has(name) {
				continue
			}
			seen.Insert(name)
			if i, ok := kept[name]; ok {
				found = append(found, droppedItems(item, after[i], path.Index(i), fix)...)
			} else {
				lost = append(lost, name)
			}
		}
		if len(lost) > 0 && len(after) > 0 {
			found = append(found, finding.New(finding.WorkflowDroppedItems, path, "replaces the whole list and drops %s; %s", finding.List(lost), fix))
		}
	}
	return found
}

func itemName(item any) string {
	fields, _ := item.(map[string]any)
	return cmp.Or(at[string](fields, "name"), at[string](fields, "manager"))
}
