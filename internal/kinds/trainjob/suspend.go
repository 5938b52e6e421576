package trainjob

import (
	"context"
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// A suspended TrainJob has no pods. A resume makes them, from the patches and the runtime as
// those are then, so the guards judge every resume: whoever makes it, and whatever a patch is called.

func isSuspended(trainJob map[string]any) bool {
	return fieldpath.At[bool](trainJob, "spec", "suspend")
}

// isByKueue reports an update by Kueue's account, in whatever namespace that is installed. A
// prediction that refused Kueue would leave the run holding its quota, so only the guards judge it.
func isByKueue(req engine.Request) bool {
	namespace, name, err := serviceaccount.SplitUsername(req.User.Username)
	return req.Old != nil && err == nil && namespace != req.Namespace && strings.Contains(name, "kueue")
}

// isJudgedAtResume reports an update that must never be refused: one that only suspends, or Kueue's taking its patch back.
func isJudgedAtResume(req engine.Request) bool {
	if req.Old == nil || !isSuspended(req.Object) || !sameBut(req, "metadata", "generation", "managedFields") {
		return false
	}
	return sameBut(req, "spec", "suspend") || isByKueue(req) && takesBack(req)
}

// sameBut reports an update that changes only some keys of a part of the object, if any.
func sameBut(req engine.Request, part string, keys ...string) bool {
	before, after := maps.Clone(fieldpath.At[map[string]any](req.Old, part)), maps.Clone(fieldpath.At[map[string]any](req.Object, part))
	for _, key := range keys {
		delete(before, key)
		delete(after, key)
	}
	return reflect.DeepEqual(before, after)
}

// takesBack reports an update that leaves less in the spec than there was.
func takesBack(req engine.Request) bool {
	return untyped.ExtentOf(req.Object["spec"]).Values < untyped.ExtentOf(req.Old["spec"]).Values
}

// ownPartOnResume keeps what the runtime has become in the meantime from passing as an old fault.
func ownPartOnResume(cluster Cluster, req engine.Request) *engine.Kind {
	if !isSuspended(req.Old) || isSuspended(req.Object) {
		return nil
	}
	return new(Kind(withoutRuntimes{Cluster: cluster}))
}

type withoutRuntimes struct{ Cluster }

func (c withoutRuntimes) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (map[string]any, error) {
	if kind.Group == trainer.Group {
		return nil, answer.ErrNotChecked
	}
	return c.Cluster.Get(ctx, kind, namespace, name)
}
