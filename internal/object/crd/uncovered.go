package crd

import (
	"maps"
	"slices"
)

// Uncovered returns the paths at which an object has fields of which the schema says nothing. A list's items are written [].
func (s *Schema) Uncovered(object map[string]any) []string {
	spec := s.Structural().Properties["spec"]
	paths := uncovered(object["spec"], &spec, "spec")
	slices.Sort(paths)
	return slices.Compact(paths)
}

func uncovered(value any, schema *structural, path string) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		isUnknown := func(key string) bool {
			_, isKnown := schema.Properties[key]
			return !isKnown
		}
		if schema.XPreserveUnknownFields && slices.ContainsFunc(slices.Collect(maps.Keys(value)), isUnknown) {
			return []string{path}
		}
		for key, child := range value {
			if property, isKnown := schema.Properties[key]; isKnown {
				paths = append(paths, uncovered(child, &property, path+"."+key)...)
			}
		}
	case []any:
		if schema.Items == nil && schema.XPreserveUnknownFields && len(value) > 0 {
			return []string{path}
		}
		for i := 0; i < len(value) && schema.Items != nil; i++ {
			paths = append(paths, uncovered(value[i], schema.Items, path+"[]")...)
		}
	}
	return paths
}
