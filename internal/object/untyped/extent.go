package untyped

// Extent is how large a value is.
type Extent struct {
	// Bytes are about those of its JSON.
	Bytes int
	// Values counts the value itself and all within it, and Objects those that are objects.
	Values, Objects int
	Depth           int
	// PathBytes is the length of the longest path to a field.
	PathBytes int
	// Longest is the length of the longest list or map.
	Longest int
}

// ExtentOf measures a value.
func ExtentOf(value any) Extent {
	whole := Extent{Bytes: len(`""`), Values: 1}
	switch value := value.(type) {
	case map[string]any:
		whole.Objects, whole.Longest = 1, len(value)
		for key, child := range value {
			whole.include(ExtentOf(child), len(key)+len(`"":,`), len(".")+len(key))
		}
	case []any:
		whole.Longest = len(value)
		for _, item := range value {
			whole.include(ExtentOf(item), len(","), len("[]"))
		}
	case string:
		whole.Bytes += len(value)
	}
	return whole
}

// include adds a child, with the bytes that lead to it in JSON and in a path.
func (e *Extent) include(child Extent, jsonBytes, pathBytes int) {
	e.Bytes += jsonBytes + child.Bytes
	e.Values += child.Values
	e.Objects += child.Objects
	e.Depth = max(e.Depth, child.Depth+1)
	e.PathBytes = max(e.PathBytes, pathBytes+child.PathBytes)
	e.Longest = max(e.Longest, child.Longest)
}
