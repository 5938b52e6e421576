package crd

import (
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/config"
)

// Set finds the schema of a kind: among the CRDs that were added, and else among
// the stand-ins. The zero value is ready, and safe for concurrent use once filled.
type Set struct {
	added map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition
	built sync.Map // of schema.GroupVersionKind to func() *Schema
}

// Add prefers a CRD to the stand-in of its kind.
func (s *Set) Add(crd *apiextensionsv1.CustomResourceDefinition) error {
	for _, version := range crd.Spec.Versions {
		if _, err := New(crd, version.Name); err != nil {
			return err
		}
	}
	if s.added == nil {
		s.added = map[schema.GroupKind]*apiextensionsv1.CustomResourceDefinition{}
	}
	s.added[schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}] = crd
	return nil
}

// Schema returns nil for a kind or a version that it does not know.
func (s *Set) Schema(kind schema.GroupVersionKind) *Schema {
	build, _ := s.built.LoadOrStore(kind, sync.OnceValue(func() *Schema {
		crd := s.added[kind.GroupKind()]
		if crd == nil && !strings.ContainsAny(kind.Kind, "/.") {
			plural, _ := meta.UnsafeGuessKindToResource(kind)
			crd, _ = config.CRD(kind.Group, plural.Resource)
		}
		if crd == nil || crd.Spec.Names.Kind != kind.Kind {
			return nil
		}
		found, _ := New(crd, kind.Version)
		return found
	}))
	return build.(func() *Schema)()
}
