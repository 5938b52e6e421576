package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/catalog"
)

// Hybrid is a live cluster with the files' objects on top, as after applying them.
type Hybrid struct {
	reader // hides that of Live
	*Live
	files *Files
}

// NewHybrid puts files on top of a cluster.
func NewHybrid(live *Live, files *Files) Hybrid {
	return Hybrid{reader: reader{source: overlay{source: live, files: files}, derived: live.derived}, Live: live, files: files}
}

// Template prefers the files'.
func (h Hybrid) Template(ctx context.Context, kind, name string, fresh bool) (*catalog.Template, error) {
	if template, err := h.files.Template(ctx, kind, name, fresh); err == nil {
		return template, nil
	}
	return h.Live.Template(ctx, kind, name, fresh)
}

// Get prefers the files'.
func (h Hybrid) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if object, err := h.files.Get(ctx, kind, namespace, name); err == nil {
		return object, nil
	}
	return h.Live.Get(ctx, kind, namespace, name)
}

// List has the files' objects in place of the cluster's of the same name.
func (h Hybrid) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error) {
	written, _ := h.files.List(ctx, kind, namespace)
	stored, err := h.Live.List(ctx, kind, namespace)
	replaced := sets.New(untyped.Names(written)...)
	stored = slices.DeleteFunc(stored, func(object map[string]any) bool {
		return replaced.Has(fieldpath.At[string](object, "metadata", "name"))
	})
	return append(written, stored...), err
}
