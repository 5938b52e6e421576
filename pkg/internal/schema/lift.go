package schema

// Published templates mark a property with `required: true`, which no draft
// since 3 allows. bobrapet moves the mark into the parent's list, and so do we.

import (
	"maps"
	"slices"
)

// liftRequired returns a copy of a schema with inline `required` lifted.
func liftRequired(schema any) any {
	fields, isObject := schema.(object)
	if !isObject {
		return schema
	}
	lifted := mapSubschemas(fields, liftRequired)
	liftFromProperties(fields, lifted)
	return lifted
}

func liftFromProperties(original, lifted object) {
	properties, _ := original["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property, _ := properties[name].(object)
		required, inline := property["required"].(bool)
		if !inline {
			continue
		}
		// The property may by now have a list of its own in place of the mark.
		if copied := lifted["properties"].(object)[name].(object); copied["required"] == required {
			delete(copied, "required")
		}
		if names, _ := lifted["required"].([]any); required && !slices.Contains(names, any(name)) {
			lifted["required"] = append(slices.Clip(names), name)
		}
	}
}
