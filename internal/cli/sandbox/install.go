package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/gantry-admission/gantry/config"
	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// StandInCRDs returns every CRD of config/crd.
func StandInCRDs() ([]*apiextensionsv1.CustomResourceDefinition, error) {
	files, err := fs.Glob(config.FS, "crd/*_*.yaml")
	if err != nil {
		return nil, err
	}
	crds := make([]*apiextensionsv1.CustomResourceDefinition, len(files))
	for i, file := range files {
		group, plural, _ := strings.Cut(strings.TrimSuffix(path.Base(file), ".yaml"), "_")
		crds[i], err = config.CRD(group, plural)
		if err != nil {
			return nil, err
		}
	}
	return crds, nil
}

// OperatorCRDs returns a stand-in that accepts any fields for each operator's kind of workload.
func OperatorCRDs() (crds []*apiextensionsv1.CustomResourceDefinition) {
	for _, kind := range adapters.All {
		if kind.Templated != nil && !kind.Templated.IsBuiltIn {
			crds = append(crds, FreeFormCRD(kind.GroupVersionKind, apiextensionsv1.NamespaceScoped))
		}
	}
	return crds
}

// FreeFormCRD returns a stand-in that keeps any field.
func FreeFormCRD(kind schema.GroupVersionKind, scope apiextensionsv1.ResourceScope) *apiextensionsv1.CustomResourceDefinition {
	anyFields := &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}}
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: resource.GroupResource().String()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: scope,
			Names:    apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: resource.Resource},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: kind.Version, Served: true, Storage: true, Schema: anyFields}},
		},
	}
}

// Overlay returns what `kubectl kustomize config/NAME` prints, with some components of config/ added.
func Overlay(name string, components ...string) ([]*unstructured.Unstructured, error) {
	files := filesys.MakeFsInMemory()
	err := fs.WalkDir(config.FS, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := config.FS.ReadFile(name)
		if err != nil {
			return err
		}
		return files.WriteFile("/"+name, data)
	})
	if err != nil {
		return nil, err
	}
	own := "resources: [../" + name + "]\ncomponents:\n"
	for _, component := range components {
		own += "- ../" + component + "\n"
	}
	if err := files.WriteFile("/own/kustomization.yaml", []byte(own)); err != nil {
		return nil, err
	}
	return Build(files, "/own")
}

// Build returns the objects of a kustomization.
func Build(files filesys.FileSystem, folder string) ([]*unstructured.Unstructured, error) {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionLegacy // namespaces first, webhooks last
	built, err := krusty.MakeKustomizer(options).Run(files, folder)
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", folder, err)
	}
	var objects []*unstructured.Unstructured
	for _, resource := range built.Resources() {
		object := &unstructured.Unstructured{}
		encoded, err := resource.MarshalJSON()
		if err == nil {
			err = object.UnmarshalJSON(encoded)
		}
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

// Install applies an overlay of config/.
func (c *Cluster) Install(ctx context.Context, overlay string, port int, components ...string) error {
	objects, err := Overlay(overlay, components...)
	if err != nil {
		return err
	}
	return c.InstallObjects(ctx, objects, port)
}

// InstallObjects changes only that the Service leads to a port on loopback, since no pod can run here.
func (c *Cluster) InstallObjects(ctx context.Context, objects []*unstructured.Unstructured, port int) error {
	for _, object := range objects {
		if object.GetKind() == "Service" {
			object.Object["spec"] = map[string]any{"type": "ExternalName", "externalName": "127.0.0.1"}
		}
		for _, hook := range fieldpath.At[[]any](object.Object, "webhooks") {
			fieldpath.At[map[string]any](hook.(map[string]any), "clientConfig", "service")["port"] = int64(port)
		}
		if err := c.apply(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

const fieldOwner = client.FieldOwner("gantry-sandbox")

func (c *Cluster) apply(ctx context.Context, object *unstructured.Unstructured) error {
	if err := c.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), fieldOwner, client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}
