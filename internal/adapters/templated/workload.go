package templated

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
)

// heldByKueue is the annotation that Kueue's webhook gives the templates of a kind that it cannot suspend.
const heldByKueue = "kueue.x-k8s.io/pod-suspending-parent"

// NewWorkload returns the workload of some steps, with the pod sets that those lead to.
func (o *Object) NewWorkload(steps ...workload.Step) *workload.Workload {
	w := &workload.Workload{Children: steps, PodSets: podSetsOf(steps)}
	o.Describe(w, nil)
	return w
}

func podSetsOf(steps []workload.Step) (podSets []*workload.PodSet) {
	for _, step := range steps {
		if step.PodSet != nil {
			podSets = append(podSets, step.PodSet)
		}
		podSets = append(podSets, podSetsOf(step.Children)...)
	}
	return podSets
}

// Describe fills in what every such kind says in the same way. The queues read the metadata
// of the part at a path, which is nil for the object itself.
func (o *Object) Describe(w *workload.Workload, queued *field.Path) {
	labelled := &unstructured.Unstructured{Object: o.At(queued)}
	w.Namespace, w.Path, w.Placement = o.GetNamespace(), Spec, workload.Placement{Path: Spec}
	w.Labels, w.LabelsPath = labelled.GetLabels(), queued.Child("metadata", "labels")
	w.IsStored, w.Sources = o.Request.IsStored(), []map[string]any{o.Object}
	if o.layout.ManagedBy != "" {
		manager := fieldpath.At[string](o.Object, o.layout.ManagedBy.Keys()...)
		w.RunsElsewhere = manager != "" && manager != o.layout.OwnController
	}
	w.KAIQueue = workload.NamedQueue{Name: w.Labels[queue.LabelKAIQueue], Path: w.LabelsPath.Key(queue.LabelKAIQueue)}
	if name := labelled.GetAnnotations()[queue.AnnotationVolcanoQueue]; name != "" {
		w.VolcanoQueue = workload.NamedQueue{Name: name, Path: queued.Child("metadata", "annotations").Key(queue.AnnotationVolcanoQueue)}
	}
	if len(w.PodSets) > 0 {
		slices.MaxFunc(w.PodSets, byGPUs).IsMain = true
		w.Queue = o.kueueQueue(w)
	}
}

func byGPUs(a, b *workload.PodSet) int {
	return cmp.Compare(a.GPUs()*float64(a.Count()), b.GPUs()*float64(b.Count()))
}

// LargestFirst orders some sizes by the GPUs of their pods.
func LargestFirst(sizes []workload.Size) []workload.Size {
	slices.SortStableFunc(sizes, func(a, b workload.Size) int { return byGPUs(b.PodSets[0], a.PodSets[0]) })
	return sizes
}

// kueueQueue goes by the object's label. Where only its one template has the label, Kueue takes each pod by itself.
func (o *Object) kueueQueue(w *workload.Workload) workload.QueueRef {
	const label = queue.LabelKueueQueue
	first := w.PodSets[0]
	ref := workload.QueueRef{Name: w.Labels[label], Path: w.LabelsPath.Key(label), Integrations: o.layout.Integrations}
	ofPods := fieldpath.At[string](first.Template, "metadata", "labels", label)
	if ref.Name == "" && ofPods != "" && len(w.PodSets) == 1 {
		ref.Name, ref.Path, ref.Integrations = ofPods, first.Locate.Path("metadata.labels["+label+"]"), []string{"pod"}
		first.PodsPerTurn = 1
	}
	isSuspended := o.layout.isSuspended(o.Object)
	if isSuspended {
		ref.SuspendPath = field.NewPath(string(o.layout.Suspend))
	}
	isHeld := isSuspended || fieldpath.At[string](first.Template, "metadata", "annotations", heldByKueue) != "" || len(first.Spec.SchedulingGates) > 0
	ref.IsUnproven = !isHeld && !slices.Contains(ref.Integrations, queue.OfJobs)
	return ref
}

// Workloads returns the expansion that has only a workload.
func Workloads(w ...*workload.Workload) workload.Expansion { return workload.Expansion{Workloads: w} }
