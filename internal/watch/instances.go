package watch

import (
	"context"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

const byTemplate = "spec.templateRef.name"

// Instances finds the cached Engrams or Impulses of a template.
type Instances struct {
	mgr  manager.Manager
	kind schema.GroupVersionKind

	mu      sync.Mutex
	indexed bool
}

// NewInstances does nothing until it is used.
func NewInstances(mgr manager.Manager, kind schema.GroupVersionKind) *Instances {
	return &Instances{mgr: mgr, kind: kind}
}

// TemplateName returns the template that an instance refers to.
func TemplateName(instance client.Object) string {
	_, name := catalog.NewInstance(instance.(*unstructured.Unstructured).Object).Template()
	return name
}

// Source watches the instances.
func (x *Instances) Source(h handler.EventHandler, filters ...predicate.Predicate) source.Source {
	return WhenServed(x.mgr, x.kind, h, filters...)
}

// Of returns the instances of a template. They are shared with the cache.
func (x *Instances) Of(ctx context.Context, template string) ([]unstructured.Unstructured, error) {
	if err := x.index(ctx); err != nil {
		return nil, IgnoreAbsent(err)
	}
	list := cluster.NewList(x.kind)
	err := x.mgr.GetCache().List(ctx, list, client.MatchingFields{byTemplate: template})
	return list.Items, IgnoreAbsent(err)
}

func (x *Instances) index(ctx context.Context) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.indexed {
		return nil
	}
	err := x.mgr.GetFieldIndexer().IndexField(ctx, cluster.NewObject(x.kind), byTemplate, func(o client.Object) []string { return []string{TemplateName(o)} })
	// Another controller may have added the same index.
	if x.indexed = err == nil || strings.Contains(err.Error(), "indexer conflict"); x.indexed {
		return nil
	}
	return err
}
