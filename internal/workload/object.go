package workload

import (
	"context"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Object is one that a controller creates as it is given.
type Object struct {
	// Name is "Kind/name", as the manifest has it.
	Name string
	// Sent is the object as its controller sends it. It is nil for the one that is being admitted.
	Sent *unstructured.Unstructured
	// Locate leads from a field of Sent back to the manifest.
	Locate Locator
	// Faults are known without a call. With any, the object is not sent.
	Faults []finding.Finding
	// MustBeNew says that its controller fails if the name is taken.
	MustBeNew bool
	// Interpret, if set, returns the findings of the dry-run in the place of the usual ones.
	Interpret func(context.Context, Answer) []finding.Finding
}

// Answer is the outcome of an object's dry-run.
type Answer struct {
	Err error
	// Findings are the usual ones for that answer, and Earlier those of the objects before it.
	Findings, Earlier []finding.Finding
}

// FindObject returns the one of a kind and a name, or nil.
func FindObject(objects []Object, kind schema.GroupKind, name string) *Object {
	for i, object := range objects {
		if object.Sent.GetName() == name && object.Sent.GroupVersionKind().GroupKind() == kind {
			return &objects[i]
		}
	}
	return nil
}

// Step is an object that a controller makes from the one before, as admission has left that.
type Step struct {
	// Name is for messages, such as "Job/node". Path is where the manifest decides most of the object.
	Name string
	Path *field.Path
	// Build takes nil for the first step. It returns nil if the parent leads to no such object.
	Build func(parent *unstructured.Unstructured) *unstructured.Unstructured
	// Creators are the service accounts that create it in the usual installs of its controller.
	Creators []types.NamespacedName
	// Faults are known without a call. With any, neither it nor its children are sent.
	Faults []finding.Finding
	// Copies is how many such objects there are, for any but a Pod.
	Copies int
	// IsNeverCreated says that the workload has none of it, so that it is built but not sent.
	IsNeverCreated bool
	// IsAdmitted says that it is the request's own object, which admission has seen already.
	IsAdmitted bool
	// Refusal words one cause of the API server's refusal. A Pod needs none.
	Refusal func(metav1.StatusCause) finding.Finding
	// PodSet is set for a Pod.
	PodSet   *PodSet
	Children []Step
}

// Predict yields the object of each step as its controller would make it, with no admission.
func Predict(steps []Step) iter.Seq2[Step, *unstructured.Unstructured] {
	return func(yield func(Step, *unstructured.Unstructured) bool) { predictBelow(nil, steps, yield) }
}

func predictBelow(parent *unstructured.Unstructured, steps []Step, yield func(Step, *unstructured.Unstructured) bool) (goesOn bool) {
	for _, step := range steps {
		object := step.Build(parent)
		if object != nil && (!yield(step, object) || !predictBelow(object, step.Children, yield)) {
			return false
		}
	}
	return true
}

// AnyUID stands for that of an object which does not exist yet.
const AnyUID = "00000000-0000-0000-0000-000000000000"

// SetOwner makes an object the child of another that does not exist yet.
func SetOwner(child *unstructured.Unstructured, apiVersion, kind, name string) {
	owner := map[string]any{"apiVersion": apiVersion, "kind": kind, "name": name, "uid": AnyUID, "controller": true}
	untyped.Child(child.Object, "metadata")["ownerReferences"] = []any{owner}
}

// FromTemplate returns the object that a parent's controller makes of a template, which it does not change.
func FromTemplate(template map[string]any, apiVersion, kind, name string, parent *unstructured.Unstructured) *unstructured.Unstructured {
	child := SharingTemplate(template, apiVersion, kind, name, parent)
	child.Object["spec"] = runtime.DeepCopyJSONValue(child.Object["spec"])
	return child
}

// SharingTemplate is FromTemplate for an object whose spec is changed only through [untyped.OwnChild], since it is the template's.
func SharingTemplate(template map[string]any, apiVersion, kind, name string, parent *unstructured.Unstructured) *unstructured.Unstructured {
	child := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind,
		"metadata": map[string]any{"namespace": parent.GetNamespace(), "name": name},
		"spec":     fieldpath.At[map[string]any](template, "spec"),
	}}
	untyped.Child(child.Object, "spec") // a template may have none
	untyped.CopyMetadata(child.Object, template)
	SetOwner(child, parent.GetAPIVersion(), parent.GetKind(), parent.GetName())
	return child
}
