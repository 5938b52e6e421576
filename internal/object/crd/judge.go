package crd

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Judge is Decode and Validate, but leaves the object as it is. Runs repeat their runtimes under other
// names, on every platform, so it remembers the sound objects of a kind whose schema reads no metadata.
func (s *Schema) Judge(object map[string]any) (unknown []string, errs field.ErrorList) {
	needed := s.screen.needs(object)
	if needed == 0 || needed.has(openAPIPass) || s.readsMetadata() {
		return s.judge(object, needed)
	}
	body := maps.Clone(object)
	delete(body, "metadata")
	s.soundBodies.Check(body, func() bool {
		unknown, errs = s.judge(object, needed)
		return len(unknown) == 0 && len(errs) == 0
	})
	return unknown, errs
}

func (s *Schema) judge(object map[string]any, needed passes) (unknown []string, errs field.ErrorList) {
	if !needed.has(decodingPasses) {
		return nil, s.validate(object, needed)
	}
	decoded := runtime.DeepCopyJSON(object)
	unknown = s.decode(decoded, needed)
	return unknown, s.Validate(decoded)
}

func (s *Schema) readsMetadata() bool {
	return len(s.Props.XValidations) > 0 || len(s.Props.Properties["metadata"].Properties) > 0
}
