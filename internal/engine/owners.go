package engine

import (
	"context"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// A run is judged once, at the top. What a controller creates for it is never refused, or a change of the policy would
// keep a pod from being replaced. Anyone can write an owner reference, so that counts only from the owner's controller.
// The webhooks' match conditions tell most controllers by their rights. The others come here.

// isControllers reports an object that a controller writes for its owner, and in the audit any that has one.
func (r *review) isControllers(ctx context.Context) bool {
	owner := metav1.GetControllerOfNoCopy(&unstructured.Unstructured{Object: r.Object})
	switch {
	case !r.kind.MayBeChild || owner == nil:
		return false
	case r.User.Username == "":
		return r.IsStored()
	case r.policy.IsGitOps(r.User):
		return false
	}
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	mayUpdateEverywhere := func(subresource string) bool {
		action := authorizationv1.ResourceAttributes{Verb: "update", Group: kind.Group, Resource: resource.Resource, Subresource: subresource}
		isAllowed, _ := r.cluster.Allows(ctx, r.User.Username, action) // it is false for anyone but a service account
		return isAllowed
	}
	if !mayUpdateEverywhere("status") && !mayUpdateEverywhere("finalizers") {
		return false
	}
	stored, err := r.cluster.Get(ctx, kind.GroupKind(), r.Namespace, owner.Name)
	return apierrors.IsForbidden(err) || fieldpath.At[string](stored, "metadata", "uid") == string(owner.UID)
}
