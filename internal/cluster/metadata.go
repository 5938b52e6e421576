package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Labels and annotations are changed without losing what someone else changes at the same time.

// patchBackoff makes seven attempts in about half a minute.
var patchBackoff = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 0.1, Steps: 7}

// MetadataChange is an object's metadata before and after.
type MetadataChange struct{ Before, After metav1.Object }

// Changed reports whether there was anything to write.
func (c MetadataChange) Changed() bool {
	return !maps.Equal(c.Before.GetLabels(), c.After.GetLabels()) || !maps.Equal(c.Before.GetAnnotations(), c.After.GetAnnotations())
}

// PatchMetadata reads an object, lets edit change a copy, and sends the difference in
// its labels and annotations, if there is one. The patch holds only for the
// version that was read; after a conflict or a passing error it starts again.
func PatchMetadata[O any, T interface {
	*O
	client.Object
}](ctx context.Context, c client.Client, key client.ObjectKey, edit func(T) error, opts ...client.PatchOption) (change MetadataChange, _ error) {
	var uid types.UID
	var last error
	err := wait.ExponentialBackoffWithContext(ctx, patchBackoff, func(ctx context.Context) (done bool, _ error) {
		current := T(new(O))
		last = c.Get(ctx, key, current)
		if last != nil {
			return false, permanent(last)
		}
		if uid != "" && current.GetUID() != uid {
			return false, fmt.Errorf("%s was replaced by another object of that name", key.Name)
		}
		uid = current.GetUID()
		edited := current.DeepCopyObject().(T)
		if err := edit(edited); err != nil {
			return false, err
		}
		change = (MetadataChange{Before: current, After: edited})
		if !change.Changed() {
			return true, nil
		}
		patched := current.DeepCopyObject().(T)
		patched.SetLabels(maps.Clone(edited.GetLabels()))
		patched.SetAnnotations(maps.Clone(edited.GetAnnotations()))
		last = c.Patch(ctx, patched, client.MergeFromWithOptions(current, client.MergeFromWithOptimisticLock{}), opts...)
		return last == nil, permanent(last)
	})
	if wait.Interrupted(err) {
		return change, errors.Join(last, ctx.Err())
	}
	return change, err
}

// permanent returns the errors that another attempt cannot mend.
func permanent(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return err
	}
	return nil
}
