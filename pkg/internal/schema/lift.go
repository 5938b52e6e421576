package schema

// Published templates mark a property with `required: true`, which no draft
// since 3 allows. bobrapet moves the mark into the parent's list, and so do we.

import (
	"maps"
	"slices"
)

// liftRequired returns a copy of a schema with inline `required` lifted.
func liftRequired(schema any) any {
	fields, isObject := schema.(map[string]any)
	if !isObject {
		return schema
	}
	lifted := mapSubschemas(fields, liftRequired)
	liftFromProperties(fields, lifted)
	return lifted
}

func liftFromProperties(original, lifted map[string]any) {
	properties, _ := original["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(map[string]any)
		required, inline := property["required"].(bool)
		if !inline {
			continue
		}
		// The property may by now have a list of its own in place of the mark.
		if copied := lifted["properties"].(map[string]any)[name].(map[string]any); copied["required"] == required {
			delete(copied, "required")
		}
		if names, _ := lifted["required"].([]any); required && !slices.Contains(names, any(name)) {
			lifted["required"] = append(slices.Clip(names), name)
		}
	}
}
