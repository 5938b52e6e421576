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
	built sync.Map // of schemaKey to func() *Schema
}

// StandIns is the set to which nothing is added.
var StandIns = &Set{}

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
// In a stand-in, the open fields, such as "spec.labels", take any value.
func (s *Set) Schema(kind schema.GroupVersionKind, open ...string) *Schema {
	key := schemaKey{kind: kind, open: strings.Join(open, " ")}
	build, isKnown := s.built.Load(key)
	if !isKnown {
		build, _ = s.built.LoadOrStore(key, sync.OnceValue(func() *Schema { return s.build(kind, open) }))
	}
	return build.(func() *Schema)()
}

func (s *Set) build(kind schema.GroupVersionKind, open []string) *Schema {
	crd := s.added[kind.GroupKind()]
	if crd == nil {
		crd = standIn(kind, open)
	}
	if crd == nil || crd.Spec.Names.Kind != kind.Kind {
		return nil
	}
	found, err := ofVersion(crd, kind.Version)
	if err == nil {
		found.IsStandIn = s.added[kind.GroupKind()] == nil
	}
	return found
}

type schemaKey struct {
	kind schema.GroupVersionKind
	open string
}

func standIn(kind schema.GroupVersionKind, open []string) *apiextensionsv1.CustomResourceDefinition {
	if strings.ContainsAny(kind.Kind, "/.") {
		return nil
	}
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	crd, err := config.CRD(kind.Group, plural.Resource)
	if err != nil {
		return nil
	}
	root := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	for _, path := range open {
		*root = withOpenField(*root, strings.Split(path, "."))
	}
	return crd
}

func withOpenField(props apiextensionsv1.JSONSchemaProps, keys []string) apiextensionsv1.JSONSchemaProps {
	if len(keys) == 0 {
		return apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: new(true)}
	}
	props.Properties[keys[0]] = withOpenField(props.Properties[keys[0]], keys[1:])
	return props
}
