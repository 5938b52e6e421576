package untyped

import "k8s.io/utils/lru"

// Passed remembers the last values that some check has passed. A run has the same
// metadata and the same runtime on each kind of cluster, and the libraries' checks are slow.
type Passed struct{ hashes *lru.Cache }

// NewPassed returns an empty one, which is safe for concurrent use.
func NewPassed() Passed { return Passed{hashes: lru.New(256)} }

// Check calls passes unless the value has passed before. The answer must depend on nothing but the value.
func (p Passed) Check(value any, passes func() bool) bool {
	hash := Hash(value)
	if _, hasPassed := p.hashes.Get(hash); hasPassed {
		return true
	}
	if !passes() {
		return false
	}
	p.hashes.Add(hash, true)
	return true
}
