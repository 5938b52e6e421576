package untyped

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
)

// Digest returns 128 bits of the SHA-256 of a value's JSON. Records store it, so it never changes.
func Digest(value any) string {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	sum := sha256.Sum256(encoded)
	return base64.RawURLEncoding.EncodeToString(sum[:16])
}
