package engine

import (
	"cmp"
	"reflect"
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Request is a create (Old is nil), a delete (Object is nil) or an update. The
// engine changes neither object.
type Request struct {
	Object, Old  map[string]any
	Namespace    string
	User         authenticationv1.UserInfo
	FieldManager string
	DryRun       bool
	// Hurried says that the requester allowed less time than the webhook has.
	Hurried bool
	// Oversized says that Object has more than MaxValues values, and holds only its outline.
	Oversized bool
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

// releasesDelete reports an update that takes a finalizer off an object that is being deleted.
func (req Request) releasesDelete() bool {
	finalizers := func(of map[string]any) int { return len(fieldpath.At[[]any](of, "metadata", "finalizers")) }
	return req.Terminating() && finalizers(req.Object) < finalizers(req.Old)
}

// SameSpec reports whether the object has the spec of the old one.
func (req Request) SameSpec() bool { return reflect.DeepEqual(req.Object["spec"], req.Old["spec"]) }

func (req Request) isUpdate() bool { return req.Object != nil && req.Old != nil }

func (req Request) keepsSpec() bool { return req.isUpdate() && req.SameSpec() }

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
