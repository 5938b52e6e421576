package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

var (
	templates = schema.GroupVersion{Group: "catalog.bubustack.io", Version: "v1alpha1"}
	instances = schema.GroupVersion{Group: "bubustack.io", Version: "v1alpha1"}

	// WorkflowKind is the kind that is resolved.
	WorkflowKind = schema.GroupVersionKind{Group: nvcre.Group, Version: "v1alpha1", Kind: "Workflow"}
	// JudgedKinds are all that the engine judges.
	JudgedKinds = slices.Concat([]schema.GroupVersionKind{WorkflowKind}, TemplateKinds, InstanceKinds)

	// TemplateKinds are those of the catalog.
	TemplateKinds = []schema.GroupVersionKind{templates.WithKind(catalog.KindEngramTemplate), templates.WithKind(catalog.KindImpulseTemplate)}
	// InstanceKinds correspond to TemplateKinds by index.
	InstanceKinds = []schema.GroupVersionKind{instances.WithKind(catalog.KindEngram), instances.WithKind(catalog.KindImpulse)}
)

const pageSize = 1000

// Each visits the objects of a kind page by page, in one namespace or in all. A
// kind that is not served has none.
func (l *Live) Each(ctx context.Context, gvk schema.GroupVersionKind, namespace string, visit func(*unstructured.Unstructured) error) error {
	_, err := l.mapping(ctx, gvk)
	for next := ""; err == nil; {
		page := NewList(gvk)
		err = l.client.List(ctx, page, client.InNamespace(namespace), client.Limit(pageSize), client.Continue(next))
		for i := 0; i < len(page.Items) && err == nil; i++ {
			err = visit(&page.Items[i])
		}
		if next = page.GetContinue(); next == "" {
			break
		}
	}
	if isAbsent(err) {
		return nil
	}
	return err
}
