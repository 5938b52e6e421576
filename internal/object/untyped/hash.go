package untyped

import (
	"hash/maphash"
	"reflect"
)

var hashSeed = maphash.MakeSeed()

// emptyObjectHash differs from that of an empty list, which is 0.
var emptyObjectHash = maphash.String(hashSeed, "{}")

// Hash is far quicker than Digest, but holds only within this process.
func Hash(value any) (hash uint64) {
	switch value := value.(type) {
	case map[string]any:
		hash = emptyObjectHash
		for key, child := range value {
			hash = withField(hash, key, Hash(child))
		}
	case []any:
		for _, item := range value {
			hash = withItem(hash, Hash(item))
		}
	case string:
		hash = maphash.String(hashSeed, value)
	default: // with its type, since equal bytes may be a number, a boolean or a text
		hash = withItem(maphash.Comparable(hashSeed, reflect.TypeOf(value)), maphash.Comparable(hashSeed, value))
	}
	return hash
}

// withField adds, since fields have no order.
func withField(hash uint64, key string, ofValue uint64) uint64 {
	return hash + withItem(maphash.String(hashSeed, key), ofValue)
}

func withItem(hash, ofItem uint64) uint64 {
	return maphash.Comparable(hashSeed, [2]uint64{hash, ofItem})
}
