// Package quantity parses Kubernetes quantities from untrusted text.
package quantity

import (
	"errors"
	"regexp"

	"k8s.io/apimachinery/pkg/api/resource"
)

// The library takes minutes over a dozen characters such as 1e-99999999.
var hugeNumber = regexp.MustCompile(`^\s*[+-]?(?:[0-9.]*[eE][+-]?[0-9]{3,}\s*$|[0-9.]{65})`)

// Huge reports whether text reads as a number too large or too fine to parse quickly.
func Huge(text string) bool { return hugeNumber.MatchString(text) }

// Parse is resource.ParseQuantity in bounded time. Its error says what is expected.
func Parse(text string) (resource.Quantity, error) {
	if !Huge(text) {
		if q, err := resource.ParseQuantity(text); err == nil {
			return q, nil
		}
	}
	return resource.Quantity{}, errors.New(`must be a quantity, such as 4, "500m" or "16Gi"`)
}
