package diagnose

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
)

const (
	labelWorkflow = nvcre.Group + "/workflow"
	labelJob      = nvcre.Group + "/job"
	labelJobSet   = "jobset.sigs.k8s.io/jobset-name"
)

// labelOf has the label by which what comes of a kind names it. A TrainJob's JobSet has its name.
var labelOf = map[schema.GroupKind]string{
	workflowKind: labelWorkflow, jobKind: labelJob, trainer.JobKind.GroupKind(): labelJobSet,
	{Group: "leaderworkerset.x-k8s.io", Kind: "LeaderWorkerSet"}: "leaderworkerset.sigs.k8s.io/name",
}

// family is an object and what is known to have come of it.
type family struct {
	uids  sets.Set[types.UID]
	names map[string]sets.Set[string] // by label
}

func newFamily(root *unstructured.Unstructured) family {
	f := family{uids: sets.New[types.UID](), names: map[string]sets.Set[string]{}}
	for _, label := range labelOf {
		f.names[label] = sets.New[string]()
	}
	f.add(root)
	return f
}

func (f family) add(object *unstructured.Unstructured) {
	f.uids.Insert(object.GetUID())
	if label, has := labelOf[object.GroupVersionKind().GroupKind()]; has {
		f.names[label].Insert(object.GetName())
	}
}

func (f family) has(object metav1.Object) bool {
	for label, names := range f.names {
		if names.Has(object.GetLabels()[label]) {
			return true
		}
	}
	return slices.ContainsFunc(object.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return f.uids.Has(ref.UID) })
}
