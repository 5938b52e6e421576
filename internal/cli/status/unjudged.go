package status

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/adapters"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxOwners is more than the longest chain from a pod to what a person has applied.
const maxOwners = 8

// lookAtUnjudged counts the runs that have pods with accelerators, and are of a kind that no webhook sends to Gantry.
func (in *Install) lookAtUnjudged(ctx context.Context) {
	tops := map[types.UID]*unstructured.Unstructured{} // by the UID of each object on the way
	counts, counted := map[string]int{}, sets.New[types.UID]()
	err := in.Cluster.Each(ctx, corev1.SchemeGroupVersion.WithKind("Pod"), metav1.NamespaceAll, func(pod *unstructured.Unstructured) error {
		if pod.GetNamespace() == metav1.NamespaceSystem || !workload.AsksForAccelerator(pod.Object) {
			return nil
		}
		top := in.topOf(ctx, pod, tops, maxOwners)
		kind, isKnown := adapters.Find(top.GroupVersionKind())
		if (!isKnown || !in.isSentToGantry(kind)) && !counted.Has(top.GetUID()) {
			counted.Insert(top.GetUID())
			counts[finding.Printable(top.GroupVersionKind().GroupKind().String())]++
		}
		return nil
	})
	switch {
	case err != nil:
		in.say("kinds", Unknown, "which kinds ask for accelerators: %v", err)
	case len(counts) > 0:
		in.say("kinds", Off, "not judged, though they ask for accelerators: %s", finding.Counted(counts))
	}
}

// topOf follows the controllers of an object. One that cannot be read is taken for the top.
func (in *Install) topOf(ctx context.Context, object *unstructured.Unstructured, tops map[types.UID]*unstructured.Unstructured, steps int) *unstructured.Unstructured {
	ref := metav1.GetControllerOfNoCopy(object)
	if ref == nil || steps == 0 {
		return object
	}
	if tops[ref.UID] == nil {
		owner := cluster.NewObject(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		owner.SetUID(ref.UID)
		if stored, err := in.Cluster.Get(ctx, owner.GroupVersionKind().GroupKind(), object.GetNamespace(), ref.Name); err == nil {
			owner.Object["metadata"] = stored["metadata"]
		}
		tops[ref.UID] = in.topOf(ctx, owner, tops, steps-1)
	}
	return tops[ref.UID]
}
