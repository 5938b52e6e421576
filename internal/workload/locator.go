package workload

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Locator returns the place in the manifest that decides a field of a predicted object, such as
// spec.containers[0].image. The field is "" for the whole object. Where the manifest only refers
// to another object that has the field, the place is that reference, and heldBy names the object.
type Locator func(objectField string) (path *field.Path, heldBy string)

// At returns the locator of an object that stands in the manifest as it is. The root is nil for the manifest itself.
func At(root *field.Path) Locator {
	return func(objectField string) (*field.Path, string) {
		if objectField == "" {
			return root, ""
		}
		return root.Child(objectField), ""
	}
}

// Path returns only the place.
func (l Locator) Path(objectField string) *field.Path {
	path, _ := l(objectField)
	return path
}

// Below returns the locator of a part of the object.
func (l Locator) Below(part string) Locator {
	return func(partField string) (*field.Path, string) { return l(strings.TrimSuffix(part+"."+partField, ".")) }
}
