package cluster

import (
	"context"
	"fmt"
	"slices"
	"strconv"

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

// Template returns nil if there is none of that name. fresh goes past the cache.
func (l *Live) Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	return once(l, nameKey(kind, name), func() (*catalog.Template, error) { return l.readTemplate(ctx, kind, name, fresh) })
}

func (l *Live) readTemplate(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	gvk := templates.WithKind(kind)
	object := NewObject(gvk)
	_, err := l.mapping(ctx, gvk)
	if err == nil {
		reader := client.Reader(l.client)
		if !fresh && !l.trails(kind, name) {
			reader, _ = l.reader(ctx, gvk, object)
		}
		err = l.getFresh(ctx, reader, client.ObjectKey{Name: name}, object)
	}
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", kind, err)
	}
	// A new status is no reason to compile its schema again.
	version := string(object.GetUID()) + "/" + strconv.FormatInt(object.GetGeneration(), 10)
	return derive(l.derived, nameKey(kind, name), version, func() (*catalog.Template, error) { return catalog.NewTemplate(object.Object), nil })
}

// TemplateNames returns the names that are known, for hints.
func (l *Live) TemplateNames(ctx context.Context, kind string) []string {
	gvk := templates.WithKind(kind)
	list := NewList(gvk)
	if _, err := l.mapping(ctx, gvk); err != nil {
		return nil
	}
	if reader, _ := l.reader(ctx, gvk, NewObject(gvk)); reader.List(ctx, list) != nil {
		return nil
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].GetName()
	}
	return names
}

// Instances visits the instances of a template that are not being deleted. It
// reads the API server, since a cache could miss one that was made a moment ago.
func (l *Live) Instances(ctx context.Context, templateKind, name string, visit func(*catalog.Instance)) error {
	gvk := InstanceKinds[0]
	if templateKind == catalog.KindImpulseTemplate {
		gvk = InstanceKinds[1]
	}
	return l.Each(ctx, gvk, "", func(object *unstructured.Unstructured) error {
		instance := catalog.NewInstance(object.Object)
		if _, template := instance.Template(); template == name && object.GetDeletionTimestamp() == nil {
			visit(instance)
		}
		return ctx.Err()
	})
}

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
