package untyped

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// The library takes minutes over a dozen characters such as 1e-99999999.
var hugeNumber = regexp.MustCompile(`^\s*[+-]?(?:[0-9.]*[eE][+-]?[0-9]{3,}\s*$|[0-9.]{65})`)

// IsHugeQuantity reports whether text reads as a number too large or too fine to parse quickly.
func IsHugeQuantity(text string) bool { return hugeNumber.MatchString(text) }

// ParseQuantity is resource.ParseQuantity in bounded time. Its error says what is expected.
func ParseQuantity(text string) (resource.Quantity, error) {
	if !IsHugeQuantity(text) {
		if q, err := resource.ParseQuantity(text); err == nil {
			return q, nil
		}
	}
	return resource.Quantity{}, errors.New(`must be a quantity, such as 4, "500m" or "16Gi"`)
}
