package trainjob

import (
	"context"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// A suspended TrainJob has no pods. A resume makes them, from the patches and the runtime as
// those are then, so the guards judge every resume: whoever makes it, and whatever a patch is called.

func isSuspended(trainJob map[string]any) bool {
	return fieldpath.At[bool](trainJob, "spec", "suspend")
}

// IsByQueue reports an update by Kueue. A prediction that refused it would leave the run holding its quota, so only the guards judge it.
func (Adapter) IsByQueue(req workload.Request) bool { return req.IsByKueue() }

// isJudgedAtResume reports an update that must never be refused: one that only suspends, or Kueue's taking its patch back.
func (a Adapter) isJudgedAtResume(req workload.Request) bool {
	if req.Old == nil || !isSuspended(req.Object) || !sameBut(req, "metadata", "generation", "managedFields") {
		return false
	}
	return sameBut(req, "spec", "suspend") || a.IsByQueue(req) && takesBack(req)
}

// sameBut reports an update that changes only some keys of a part of the object, if any.
func sameBut(req workload.Request, part string, keys ...string) bool {
	before, after := maps.Clone(fieldpath.At[map[string]any](req.Old, part)), maps.Clone(fieldpath.At[map[string]any](req.Object, part))
	for _, key := range keys {
		delete(before, key)
		delete(after, key)
	}
	return reflect.DeepEqual(before, after)
}

// takesBack reports an update that leaves less in the spec than there was.
func takesBack(req workload.Request) bool {
	return untyped.ExtentOf(req.Object["spec"]).Values < untyped.ExtentOf(req.Old["spec"]).Values
}

// OldCluster hides the runtimes from a TrainJob that is being resumed. What its runtime has become in the meantime is no old fault.
func (Adapter) OldCluster(on cluster.View, req workload.Request) cluster.View {
	if isSuspended(req.Old) && !isSuspended(req.Object) {
		return withoutRuntimes{View: on}
	}
	return on
}

type withoutRuntimes struct{ cluster.View }

func (c withoutRuntimes) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if kind.Group == trainer.Group {
		return nil, answer.ErrNotChecked
	}
	return c.View.Get(ctx, kind, namespace, name)
}
