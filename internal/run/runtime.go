package run

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Reader reads an object of a cluster. It ignores the namespace for a cluster-scoped kind.
type Reader interface {
	Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error)
}

// Lister lists the objects of a kind in a namespace, or in the cluster for a cluster-scoped kind.
// With answer.ErrNotChecked it returns those that it knows, which may not be all.
type Lister interface {
	List(ctx context.Context, kind schema.GroupKind, namespace string) ([]map[string]any, error)
}

// Remote tells a cluster whose calls are worth making together from one of files, which answers at once.
type Remote interface {
	IsRemote() bool
}

// Runtime is the TrainingRuntime or ClusterTrainingRuntime that a TrainJob names.
type Runtime struct {
	// Ref has the CRD's defaults.
	Ref trainer.RuntimeRef
	// Object is nil if it was not found.
	Object map[string]any
	// Path is its place among the dependencies, or nil.
	Path *field.Path
	// LookedUp says that the cluster was asked for it, and Err is the answer.
	LookedUp bool
	Err      error

	// isManifest says that it is the whole manifest, whose Path is nil too.
	isManifest bool
}

func (r Runtime) inManifest() bool { return r.Path != nil || r.isManifest }

// Kind returns the kind that the TrainJob names.
func (r Runtime) Kind() schema.GroupKind {
	return schema.GroupKind{Group: r.Ref.APIGroup, Kind: r.Ref.Kind}
}

// Supported reports whether Trainer has runtimes of that kind.
func (r Runtime) Supported() bool {
	return r.Ref.APIGroup == trainer.Group && (r.Ref.Kind == trainer.KindRuntime || r.Ref.Kind == trainer.KindClusterRuntime)
}

func findRuntime(ctx context.Context, cluster Reader, written Written) Runtime {
	ref := fieldpath.At[map[string]any](written.Spec, "runtimeRef")
	found := Runtime{Ref: trainer.RuntimeRef{
		Name:     fieldpath.At[string](ref, "name"),
		APIGroup: cmp.Or(fieldpath.At[string](ref, "apiGroup"), trainer.Group),
		Kind:     cmp.Or(fieldpath.At[string](ref, "kind"), trainer.KindClusterRuntime),
	}}
	if own := written.Dependency(found.Kind(), found.Ref.Name); own != nil {
		found.Object, found.Path = own.Object, own.Path
		return found
	}
	if found.Supported() && found.Ref.Name != "" {
		found.LookedUp = true
		found.Object, found.Err = cluster.Get(ctx, found.Kind(), written.Namespace, found.Ref.Name)
	}
	return found
}

func bareRuntime() map[string]any {
	return map[string]any{"spec": map[string]any{"mlPolicy": map[string]any{}, "template": map[string]any{"spec": map[string]any{"replicatedJobs": []any{map[string]any{
		"name": node,
		"template": map[string]any{
			"metadata": map[string]any{"labels": map[string]any{labelAncestor: ancestorTrainer}},
			"spec":     map[string]any{"template": map[string]any{"spec": map[string]any{"containers": []any{map[string]any{"name": node}}}}},
		},
	}}}}}}
}

// Dependency returns the one of a kind and a name, or nil.
func (w Written) Dependency(kind schema.GroupKind, name string) *Dependency {
	for i, dependency := range w.Dependencies {
		candidate := unstructured.Unstructured{Object: dependency.Object}
		if candidate.GetName() == name && candidate.GroupVersionKind().GroupKind() == kind {
			return &w.Dependencies[i]
		}
	}
	return nil
}
