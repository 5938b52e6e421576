package untyped

// Pool makes equal objects and lists one and the same, so that manifests which repeat each other take
// little memory. Nothing that has been through it may be changed.
type Pool map[uint64]any

// Share replaces what is within an object by the pool's equal values.
func (p Pool) Share(object map[string]any) { p.share(object) }

// share hashes as it goes, so that no value is walked twice.
func (p Pool) share(value any) (shared any, hash uint64) {
	var ofChild uint64
	switch value := value.(type) {
	case map[string]any:
		hash = emptyObjectHash
		for key, child := range value {
			value[key], ofChild = p.share(child)
			hash = withField(hash, key, ofChild)
		}
	case []any:
		for i, item := range value {
			value[i], ofChild = p.share(item)
			hash = withItem(hash, ofChild)
		}
	default:
		return value, Hash(value)
	}
	if DeepEqual(p[hash], value) {
		return p[hash], hash
	}
	p[hash] = value
	return value, hash
}
