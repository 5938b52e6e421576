package templated

import (
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// These are places in every manifest.
var (
	Spec     = field.NewPath("spec")
	NamePath = field.NewPath("metadata", "name")
)

// AnySuffix stands for the random end of a name.
const AnySuffix = "xxxxx"

// Object is the one that is being expanded, with its name and its namespace filled in. Nothing changes its spec.
type Object struct {
	*unstructured.Unstructured
	Request workload.Request

	layout Layout
	faults []finding.Finding
}

func (a *Adapter) newObject(req workload.Request) *Object {
	fields := maps.Clone(req.Object)
	fields["metadata"] = maps.Clone(fieldpath.At[map[string]any](fields, "metadata"))
	metadata := untyped.Child(fields, "metadata")
	metadata["name"], metadata["namespace"] = req.Name(), req.Namespace
	return &Object{Unstructured: &unstructured.Unstructured{Object: fields}, Request: req, layout: a.Layout}
}

// Refuse reports a fault for which the API server or the kind's controller refuses the object, or never acts on it.
func (o *Object) Refuse(path *field.Path, format string, args ...any) {
	o.report(finding.New(finding.WorkloadSpec, path, format, args...))
}

// Doubt reports such a fault that depends on the controller's release or its settings.
func (o *Object) Doubt(path *field.Path, format string, args ...any) {
	o.report(finding.New(finding.WorkloadSpec, path, format, args...).AsUnknown())
}

func (o *Object) report(f finding.Finding) {
	if len(o.faults) < finding.MaxPerRule {
		o.faults = append(o.faults, f)
	}
}

// RefuseNegative reports a count that is below 0.
func (o *Object) RefuseNegative(path *field.Path, count *int32) {
	if ptr.Deref(count, 0) < 0 {
		o.Refuse(path, "is negative; write 0 or more")
	}
}

// CheckName reports a name that is no DNS label of some length. The reason follows the limit in the message.
func (o *Object) CheckName(most int, reason string) {
	switch name := o.GetName(); {
	case len(name) > most:
		o.Refuse(NamePath, "has %d characters, and may have %d, %s; shorten it", len(name), most, reason)
	case len(validation.IsDNS1035Label(name)) > 0:
		o.Refuse(NamePath, "must be a DNS label, %s; start it with a letter, and use only lower-case letters, digits and hyphens", reason)
	}
}

// Earlier returns the object as it was before an update, or nil. Its faults are not reported.
func Earlier[T any](o *Object) (*Object, *T) {
	spec := new(T)
	if o.Request.Old == nil || untyped.Convert(fieldpath.At[map[string]any](o.Request.Old, "spec"), spec) != nil {
		return nil, nil
	}
	req := o.Request
	req.Object = req.Old
	return (&Adapter{Layout: o.layout}).newObject(req), spec
}

// At returns the part of the object at a path, or nil. The path nil is the object itself.
func (o *Object) At(path *field.Path) map[string]any {
	if path == nil {
		return o.Object
	}
	_, value := fieldpath.Follow(o.Object, path.String())
	fields, _ := value.(map[string]any)
	return fields
}

// PodSet returns one group of the pods of the template at a path.
func (o *Object) PodSet(noun, name string, path *field.Path, spec corev1.PodSpec, count int) *workload.PodSet {
	pods := &workload.PodSet{Noun: noun, Name: name, Template: o.At(path), Spec: spec, Replicas: 1, Parallelism: max(count, 0)}
	pods.Locate = locatorOf(pods.Template, path)
	if o.layout.IsBuiltIn {
		pods.RefusalRule = finding.WorkloadSpec
	}
	return pods
}

// listItem matches the first item of a list in the path of a pod's field.
var listItem = regexp.MustCompile(`^spec\.(containers|initContainers|volumes)\[\d+\]`)

// locatorOf leads to the template's spec from a container or a volume that the controller adds.
func locatorOf(template map[string]any, path *field.Path) workload.Locator {
	return func(podField string) (*field.Path, string) {
		if item := listItem.FindString(podField); item != "" {
			if _, written := fieldpath.Follow(template, item); written == nil {
				return path.Child("spec"), "what its controller adds"
			}
		}
		return workload.At(path)(podField)
	}
}

// PodStep returns the step by which a controller makes the first pod of a set. Its edit may be nil.
func (o *Object) PodStep(pods *workload.PodSet, name string, creators []types.NamespacedName, edit func(pod *unstructured.Unstructured)) workload.Step {
	build := func(*unstructured.Unstructured) *unstructured.Unstructured {
		pod := workload.FromTemplate(pods.Template, "v1", "Pod", name, o.Unstructured)
		if edit != nil {
			edit(pod)
		}
		return pod
	}
	return workload.Step{Name: "Pod/" + pods.Name, Path: pods.Locate.Path("spec"), Build: build, PodSet: pods, Creators: creators, IsNeverCreated: pods.Count() == 0}
}

// Label adds labels to an object, from pairs of a key and a value.
func Label(object map[string]any, pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		untyped.Child(object, "metadata", "labels")[pair[0]] = pair[1]
	}
}

// Append adds a typed item, such as a *corev1.Volume, to a list.
func Append(parent map[string]any, list string, item any) {
	parent[list] = append(fieldpath.At[[]any](parent, list), untyped.From(item))
}

// Container returns one of a pod's containers. For an index that it lacks, it returns one that belongs to nothing.
func Container(podSpec map[string]any, index int) map[string]any {
	if containers := untyped.ObjectsAt(podSpec, "containers"); 0 <= index && index < len(containers) && containers[index] != nil {
		return containers[index]
	}
	return map[string]any{}
}

// CPUAndMemory returns the resources of a container that a controller adds.
func CPUAndMemory(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: apiresource.MustParse(cpu), corev1.ResourceMemory: apiresource.MustParse(memory)}
}
