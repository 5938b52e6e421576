package crd

import (
	"maps"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// maxSound bounds the digests that a schema remembers.
const maxSound = 1024

// Judge is Decode and Validate on a copy. Runs repeat their runtimes under other names, on
// every platform, so it remembers the sound objects of a kind whose schema reads no metadata.
func (s *Schema) Judge(object map[string]any) (unknown []string, errs field.ErrorList) {
	key := ""
	if !s.readsMetadata() {
		body := maps.Clone(object)
		delete(body, "metadata")
		key = untyped.Digest(body)
	}
	if _, isSound := s.sound.Get(key); isSound {
		return nil, nil
	}
	decoded := runtime.DeepCopyJSON(object)
	unknown = s.Decode(decoded)
	errs = s.Validate(decoded)
	if key != "" && len(unknown) == 0 && len(errs) == 0 {
		s.sound.Add(key, true)
	}
	return unknown, errs
}

func (s *Schema) readsMetadata() bool {
	return len(s.Props.XValidations) > 0 || len(s.Props.Properties["metadata"].Properties) > 0
}
