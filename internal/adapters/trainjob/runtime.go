package trainjob

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

// NamedRuntime is the TrainingRuntime or ClusterTrainingRuntime that a TrainJob names.
type NamedRuntime struct {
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

func (r NamedRuntime) inManifest() bool { return r.Path != nil || r.isManifest }

// Kind returns the kind that the TrainJob names.
func (r NamedRuntime) Kind() schema.GroupKind {
	return schema.GroupKind{Group: r.Ref.APIGroup, Kind: r.Ref.Kind}
}

// Supported reports whether Trainer has runtimes of that kind.
func (r NamedRuntime) Supported() bool {
	return r.Ref.APIGroup == trainer.Group && (r.Ref.Kind == trainer.KindRuntime || r.Ref.Kind == trainer.KindClusterRuntime)
}

func findRuntime(ctx context.Context, from cluster.Reader, written Written) NamedRuntime {
	ref := fieldpath.At[map[string]any](written.Spec, "runtimeRef")
	found := NamedRuntime{Ref: trainer.RuntimeRef{
		Name:     fieldpath.At[string](ref, "name"),
		APIGroup: cmp.Or(fieldpath.At[string](ref, "apiGroup"), trainer.Group),
		Kind:     cmp.Or(fieldpath.At[string](ref, "kind"), trainer.KindClusterRuntime),
	}}
	if own := workload.FindObject(written.Dependencies, found.Kind(), found.Ref.Name); own != nil {
		found.Object, found.Path = own.Sent.Object, own.Locate.Path("")
		return found
	}
	if found.Supported() && found.Ref.Name != "" {
		found.LookedUp = true
		found.Object, found.Err = from.Get(ctx, found.Kind(), written.Namespace, found.Ref.Name)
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
