package workload

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Request is a create (Old is nil), a delete (Object is nil) or an update. Nothing
// changes either object.
type Request struct {
	Object, Old  map[string]any
	Namespace    string
	User         authenticationv1.UserInfo
	FieldManager string
	DryRun       bool
	// Hurried says that the requester allowed less time than the webhook has.
	Hurried bool
	// Oversized says that Object has more values than the engine allows, and holds only its outline.
	Oversized bool
	// HoldsNothing says that the object is stored and has no pod, so that what is in use is all of others.
	HoldsNothing bool
	// Settings are filled in by the engine.
	Settings Settings
}

// Settings are the few things that an adapter needs of the policy. None of them is an action.
type Settings struct {
	// DependencyKinds may be dependencies of a Workflow, beside those that its controller ships with.
	DependencyKinds []schema.GroupKind
	// Controller is the account of the Workflow controller, or "" if the policy names none in full.
	Controller string
	// IsByController says that the requester is the Workflow controller.
	IsByController bool
}

// GroupVersionKind returns that of the object.
func (req Request) GroupVersionKind() schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(fieldpath.At[string](req.latest(), "apiVersion"), req.Kind())
}

// Kind returns the kind of the object.
func (req Request) Kind() string { return fieldpath.At[string](req.latest(), "kind") }

// latest is the object, or for a delete the old one.
func (req Request) latest() map[string]any {
	if req.Object == nil {
		return req.Old
	}
	return req.Object
}

// Terminating goes by the stored object, since a create can claim anything.
func (req Request) Terminating() bool {
	return fieldpath.At[any](req.Old, "metadata", "deletionTimestamp") != nil
}

// ReleasesDelete reports an update that takes a finalizer off an object that is being deleted.
func (req Request) ReleasesDelete() bool {
	finalizers := func(of map[string]any) int { return len(fieldpath.At[[]any](of, "metadata", "finalizers")) }
	return req.Terminating() && finalizers(req.Object) < finalizers(req.Old)
}

// SameSpec reports whether the object has the spec of the old one.
func (req Request) SameSpec() bool { return reflect.DeepEqual(req.Object["spec"], req.Old["spec"]) }

// IsUpdate reports a request that has both objects.
func (req Request) IsUpdate() bool { return req.Object != nil && req.Old != nil }

// KeepsSpec reports an update of something else than the spec.
func (req Request) KeepsSpec() bool { return req.IsUpdate() && req.SameSpec() }

// IsStored reports an object that exists already. The audit judges such a one as a create.
func (req Request) IsStored() bool {
	return req.Old != nil || fieldpath.At[string](req.Object, "metadata", "resourceVersion") != ""
}

// Name returns the object's, with a stand-in for the end of one that is still to be generated.
func (req Request) Name() string {
	return cmp.Or(fieldpath.At[string](req.latest(), "metadata", "name"), fieldpath.At[string](req.Object, "metadata", "generateName")+"xxxxx")
}

// HasEnded reports a stored object with one of some conditions.
func (req Request) HasEnded(conditions ...string) bool {
	return req.IsStored() && slices.ContainsFunc(fieldpath.At[[]any](req.Object, "status", "conditions"), func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["status"] == "True" && slices.Contains(conditions, fieldpath.At[string](condition, "type"))
	})
}

// IsAdmitted reports an object that an API server has defaulted and mutated, as opposed to a manifest.
func (req Request) IsAdmitted() bool {
	return fieldpath.At[string](req.Object, "metadata", "uid") != ""
}

// IsOwnDryRun reports one of Gantry's own dry-runs.
func (req Request) IsOwnDryRun() bool { return req.DryRun && req.FieldManager == cluster.DryRunManager }

// PlanManager is the field manager of a dry-run that asks for a plan.
const PlanManager = "gantry-plan"

// AsksForPlan reports a dry-run that is also to be told what is in its way, and which size would start.
func (req Request) AsksForPlan() bool { return req.DryRun && req.FieldManager == PlanManager }

// IsByKueue reports an update by Kueue's account, in whatever namespace that is installed.
func (req Request) IsByKueue() bool {
	namespace, name, err := serviceaccount.SplitUsername(req.User.Username)
	return req.Old != nil && err == nil && namespace != req.Namespace && strings.Contains(name, "kueue")
}
