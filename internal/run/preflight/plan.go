package preflight

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/internal/run/predict"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var (
	specPath     = field.NewPath("spec")
	templatePath = specPath.Child("jobTemplate")
	refPath      = run.Path.Child("runtimeRef")

	runtimeKind = schema.GroupKind{Group: trainer.Group, Kind: trainer.KindRuntime}
)

// dryRun is one object to send, and then its answer.
type dryRun struct {
	resource string
	object   *unstructured.Unstructured
	// locate gives the place in the Workflow of a field of the object.
	locate func(objectField string) *field.Path
	// withheld says why the object is not sent.
	withheld []finding.Finding

	warnings []string
	err      error
}

// lookup is one object to read, and then the answer.
type lookup struct {
	kind schema.GroupKind
	name string
	path *field.Path

	object object
	err    error
}

type plan struct {
	in           Input
	dependencies []*dryRun
	job          *dryRun
	trainJob     *dryRun // nil for a workload of another kind
	references   []*lookup

	// The runtime is either ownRuntime, a dependency, or looked for in the cluster.
	ref            trainer.RuntimeRef
	ownRuntime     *dryRun
	clusterRuntime *lookup

	// These follow from the runtime.
	run        *run.Run
	unreadable error
	pods       []*dryRun
}

func newPlan(in Input) *plan {
	objects := in.Objects()
	p := &plan{in: in, references: references(in.Spec)}
	for i, object := range objects.Dependencies {
		p.dependencies = append(p.dependencies, p.planDependency(i, object))
	}
	p.job = &dryRun{resource: "Job/" + objects.Job.GetName(), object: objects.Job, locate: under(templatePath, "")}
	if objects.TrainJob == nil {
		return p
	}
	p.trainJob = &dryRun{resource: "TrainJob/" + objects.TrainJob.GetName(), object: objects.TrainJob, locate: under(run.Path, "spec")}

	p.ref = run.Ref(p.trainJobSpec())
	kind := schema.GroupKind{Group: p.ref.APIGroup, Kind: p.ref.Kind}
	if i := p.findDependency(kind, p.ref.Name); i >= 0 {
		p.ownRuntime = p.dependencies[i]
	} else if p.supportsRuntime() && p.ref.Name != "" {
		p.clusterRuntime = &lookup{kind: kind, name: p.ref.Name, path: refPath.Child("name")}
	}
	return p
}

func (p *plan) written(i int) object {
	return fieldpath.At[[]any](p.in.Spec, "dependencies")[i].(object)
}

func (p *plan) trainJobSpec() object {
	return fieldpath.At[object](p.in.Spec, "jobTemplate", "spec", "workload", "trainJob")
}

func (p *plan) supportsRuntime() bool {
	return p.ref.APIGroup == trainer.Group && (p.ref.Kind == trainer.KindRuntime || p.ref.Kind == trainer.KindClusterRuntime)
}

func (p *plan) findDependency(kind schema.GroupKind, name string) int {
	for i, d := range p.dependencies {
		if d.object.GroupVersionKind().GroupKind() == kind && fieldpath.At[string](p.written(i), "metadata", "name") == name {
			return i
		}
	}
	return -1
}

// planDependency withholds what is out of scope, whatever the policy's actions
// say: Gantry's account must not be usable to probe other kinds or namespaces.
func (p *plan) planDependency(i int, object *unstructured.Unstructured) *dryRun {
	path := specPath.Child("dependencies").Index(i)
	written := unstructured.Unstructured{Object: p.written(i)}
	d := &dryRun{resource: written.GetKind() + "/" + written.GetName(), object: object, locate: under(path, "")}
	d.withheld = CheckScope(written.Object, path, p.in.Namespace, p.in.ExtraKinds)
	switch gvk := written.GroupVersionKind(); {
	case gvk.Kind == "" || gvk.Version == "":
		d.resource = fmt.Sprintf("Dependency/%d", i)
		d.withheld = append(d.withheld, finding.New(finding.PreflightDryRun, path, "needs an apiVersion and a kind"))
	case written.GetName() == "" && d.withheld == nil:
		d.withheld = append(d.withheld, finding.New(finding.PreflightDryRun, path.Child("metadata", "name"), "is missing; the controller finds a dependency by its name"))
	}
	return d
}

// planPods needs the answer for clusterRuntime, if there is one.
func (p *plan) planPods() {
	if p.trainJob == nil {
		return
	}
	rt := run.Runtime{Name: p.sentRuntimeName()}
	switch {
	case p.ownRuntime != nil:
		rt.Object, rt.Path = p.written(slices.Index(p.dependencies, p.ownRuntime)), p.ownRuntime.locate("")
	case p.clusterRuntime != nil:
		rt.Object = p.clusterRuntime.object
	}
	if p.run, p.unreadable = run.New(p.trainJobSpec(), rt); p.unreadable != nil || rt.Object == nil {
		return
	}
	for _, pod := range p.run.Pods {
		// The name is the same for all, so that equal pods share one answer.
		p.pods = append(p.pods, &dryRun{object: &unstructured.Unstructured{Object: object{
			"apiVersion": "v1", "kind": "PodTemplate", "template": pod.Template,
			"metadata": object{"namespace": p.in.Namespace, "name": "gantry-preflight"},
		}}})
		p.references = append(p.references, podReferences(pod)...)
	}
}

// sentRuntimeName has the controller's suffix where the runtime is job-scoped.
func (p *plan) sentRuntimeName() string {
	return fieldpath.At[string](p.trainJob.object.Object, "spec", "runtimeRef", "name")
}

// placedPods are those that the controller confines to the target nodes.
func (p *plan) placedPods() []*run.Pod {
	if p.run == nil {
		return nil
	}
	placed := predict.PlacedJobs(p.trainJobSpec())
	return slices.DeleteFunc(slices.Clone(p.run.Pods), func(pod *run.Pod) bool { return !pod.Trains && !slices.Contains(placed, pod.Job) })
}

// under maps the fields of an object below one of its own, or all of them, to a place in the Workflow.
func under(root *field.Path, objectRoot string) func(string) *field.Path {
	return func(objectField string) *field.Path {
		switch {
		case objectField == "" || objectField == "<nil>":
			return root
		case objectRoot == "":
			return root.Child(objectField)
		case fieldpath.Within(objectField, objectRoot):
			return field.NewPath(root.String() + objectField[len(objectRoot):])
		}
		return root
	}
}
