package preflight

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/run"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var runtimeKind = schema.GroupKind{Group: trainer.Group, Kind: trainer.KindRuntime}

// dryRun is one object to send, and then its answer.
type dryRun struct {
	resource string
	object   *unstructured.Unstructured
	// locate gives the place in the manifest of a field of the object.
	locate func(objectField string) *field.Path
	// withheld says why the object is not sent.
	withheld []finding.Finding

	warnings []string
	err      error
}

type plan struct {
	in           Input
	run          *run.Run
	dependencies []*dryRun
	parent       *dryRun
	trainJob     *dryRun
	// chain is nil where the pods are not known, or run elsewhere.
	chain      *chain
	references []*lookup
	// unread is one of the references that are past the limit.
	unread *Reference
	// ownRuntime is the runtime's dry-run, where that is a dependency.
	ownRuntime *dryRun
}

func newPlan(in Input) *plan {
	p := &plan{in: in, run: in.Run}
	p.planLookups(in.References)
	for i, dependency := range in.Dependencies {
		d := p.planDependency(i, dependency)
		p.dependencies = append(p.dependencies, d)
		if in.Run != nil && in.Run.Runtime.Path == dependency.Path {
			p.ownRuntime = d
		}
		if dependency.Object["kind"] != runtimeKind.Kind {
			p.planLookups(FindReferences(dependency.Object["spec"], dependency.Path.Child("spec")))
		}
	}
	if parent := in.Parent; parent != nil {
		p.parent = &dryRun{resource: parent.Sent.GetKind() + "/" + parent.Sent.GetName(), object: parent.Sent, locate: under(parent.Path, "")}
	}
	if in.Run != nil {
		p.trainJob = &dryRun{resource: "TrainJob/" + in.Run.Name, object: in.TrainJob, locate: under(in.Run.Path, "spec"), err: answer.ErrNotChecked}
		p.planPods()
	}
	return p
}

// planDependency withholds what is out of scope, whatever the policy's actions
// say: Gantry's account must not be usable to probe other kinds or namespaces.
func (p *plan) planDependency(i int, dependency Dependency) *dryRun {
	path := dependency.Path
	written := unstructured.Unstructured{Object: dependency.Object}
	d := &dryRun{resource: written.GetKind() + "/" + written.GetName(), object: dependency.Sent, locate: under(path, "")}
	d.withheld = CheckScope(written.Object, path, p.in.Namespace, p.in.ExtraKinds)
	switch gvk := written.GroupVersionKind(); {
	case gvk.Kind == "" || gvk.Version == "":
		d.resource = fmt.Sprintf("Dependency/%d", i)
		d.withheld = append(d.withheld, finding.New(finding.PreflightDryRun, path, "needs an apiVersion and a kind"))
	case written.GetName() == "" && d.withheld == nil:
		d.withheld = append(d.withheld, finding.New(finding.PreflightDryRun, path.Child("metadata", "name"),
			"is missing; the controller finds a dependency by its name"))
	}
	return d
}

func (p *plan) planPods() {
	if p.run.Runtime.Object == nil || p.run.Unreadable != nil || !p.run.RunsHere() {
		return
	}
	p.chain = newChain(p.run)
	for _, pod := range p.run.Pods {
		p.planLookups(podReferences(pod))
	}
}

// under maps the fields of an object below one of its own, or all of them, to a place in the manifest.
func under(root *field.Path, objectRoot string) func(string) *field.Path {
	return func(objectField string) *field.Path {
		switch {
		case objectField == "":
			return root
		case objectRoot == "":
			return root.Child(objectField)
		case fieldpath.Within(objectField, objectRoot):
			return field.NewPath(root.String() + objectField[len(objectRoot):])
		}
		return root
	}
}
