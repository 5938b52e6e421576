package snapshot

import (
	"context"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// kindsWithSchemas are those that are judged, and the others that a run creates.
func kindsWithSchemas() []schema.GroupKind {
	kinds := []schema.GroupKind{{Group: nvcre.Group, Kind: "Job"}, {Group: "resource.nvidia.com", Kind: "ComputeDomain"}}
	for _, kind := range adapters.All {
		if kind.Templated == nil || !kind.Templated.IsBuiltIn {
			kinds = append(kinds, kind.GroupKind())
		}
	}
	return kinds
}

var crdKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

func (s *Snapshot) addCRDs(ctx context.Context, live *cluster.Live) error {
	for _, kind := range kindsWithSchemas() {
		resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		definition, err := live.Get(ctx, crdKind, "", resource.GroupResource().String())
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return s.cover(crdKind, "", err)
		}
		s.Items = append(s.Items, withOnlySchemas(definition))
	}
	return nil
}

// withOnlySchemas keeps the served versions, without their descriptions and their status.
func withOnlySchemas(definition map[string]any) map[string]any {
	kept := withMetadata(&unstructured.Unstructured{Object: definition})
	delete(untyped.Child(kept, "metadata"), "labels")
	spec := withOnly(fieldpath.At[map[string]any](definition, "spec"), "group", "names", "scope")
	served := slices.DeleteFunc(untyped.ObjectsAt(definition, "spec", "versions"), func(version map[string]any) bool { return version["served"] != true })
	for _, version := range served {
		root := fieldpath.At[map[string]any](version, "schema", "openAPIV3Schema")
		dropDescriptions(root)
		if properties := fieldpath.At[map[string]any](root, "properties"); properties["status"] != nil {
			properties["status"] = map[string]any{"x-kubernetes-preserve-unknown-fields": true}
		}
	}
	spec["versions"] = eachWithOnly(served, "name", "served", "storage", "schema")
	kept["spec"] = spec
	return kept
}

func dropDescriptions(schema map[string]any) {
	delete(schema, "description")
	for _, key := range []string{"items", "additionalProperties"} {
		if child, isSchema := schema[key].(map[string]any); isSchema {
			dropDescriptions(child)
		}
	}
	for name := range fieldpath.At[map[string]any](schema, "properties") {
		dropDescriptions(fieldpath.At[map[string]any](schema, "properties", name))
	}
}
