package workflow

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/telemetry"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// firstJob is what the controller makes of a Workflow for its first job.
type firstJob struct {
	createdObjects
	workload *workload.Workload
	// findings are the faults that need no dry-run to be sure of.
	findings []finding.Finding
}

// expandFirstJob returns the job's workload, and what is wrong with the nodes that the controller would give it.
func expandFirstJob(ctx context.Context, from cluster.Reader, r resolved) workload.Expansion {
	ctx, end := telemetry.StartSpan(ctx, "predict")
	defer end()
	job := predictFirstJob(ctx, from, r.Request, r.Result.Spec, r.Nodes)
	isPartitioned := job.sizeByPartition(fieldpath.At[int64](nvcre.TrainJobOf(r.Result.Spec), "trainer", "numNodes"), r.Nodes)
	expansion := workload.Expansion{Findings: job.findings, Workloads: []*workload.Workload{job.workload}}
	if sizeIsUnknown := job.SizedByNodes && r.Nodes.MadeUp; !sizeIsUnknown && !job.workload.RunsElsewhere {
		expansion.Findings = append(expansion.Findings, checkComputeDomains(job.workload)...)
	}
	return expansion.Translated(func(found []finding.Finding) []finding.Finding {
		found = outsideOwnPatch(found, r.Result.Spec)
		switch {
		case r.Nodes.MadeUp:
			return append(found, finding.NotChecked("fit on the target nodes"))
		case !r.HasNodes() || workload.IsPastLimit(found):
			return found
		}
		return append(withNodeCount(found, r.Result.Spec, job.Nodes, isPartitioned), checkPartition(r, job.createdObjects)...)
	})
}

// outsideOwnPatch moves a finding in the controller's runtime patch, which no manifest has, to the target that it is made of.
func outsideOwnPatch(found []finding.Finding, spec map[string]any) []finding.Finding {
	written := len(fieldpath.At[[]any](nvcre.TrainJobOf(spec), "runtimePatches"))
	ownPatch := nvcre.TrainJobPath.Child("runtimePatches").Index(written).String()
	for i, f := range found {
		if fieldpath.Within(f.Path, ownPatch) {
			found[i].Path = targetPath.String()
		}
	}
	return found
}

func predictFirstJob(ctx context.Context, from cluster.Reader, req workload.Request, spec map[string]any, nodes *hardware.Fleet) firstJob {
	job := firstJob{createdObjects: resolvedWorkflow{Namespace: req.Namespace, Name: req.Name(), Spec: spec, Nodes: nodes.Selection}.Objects()}
	written := untyped.ObjectsAt(spec, "dependencies")
	var dependencies []workload.Object
	for i, sent := range job.Dependencies {
		dependencies = append(dependencies, newDependency(i, written[i], sent, req))
	}

	w := &workload.Workload{Namespace: req.Namespace, Dependencies: dependencies, WrittenNames: job.Written}
	if job.TrainJob != nil {
		w, job.findings = trainjob.Expand(ctx, from, trainjob.Written{
			Namespace: req.Namespace, Name: job.TrainJob.GetName(), Labels: job.TrainJob.GetLabels(), Spec: asObject(job.TrainJob.Object["spec"]),
			Path: nvcre.TrainJobPath, NamePath: namePath, LabelsPath: jobSpecPath.Child("workloadMetadata", "labels"),
			Sent: job.TrainJob, Dependencies: dependencies, WrittenNames: job.Written,
		})
	}
	ownJob := workload.Object{Name: "Job/" + job.Job.GetName(), Sent: job.Job, Locate: workload.At(specPath.Child("jobTemplate"))}
	w.Parents = slices.Insert(w.Parents, 0, ownJob)
	w.Placement = job.placement(nodes, w.Placement.LauncherTakesNode)
	w.References = referencesOf(spec)
	w.Generated = append(w.Generated, channelsOf(dependencies)...)
	w.Sources = append(w.Sources, written...)
	w.IsStored = req.IsStored()
	job.workload = w
	return job
}

// newDependency withholds what is out of scope, whatever the policy's actions
// say: Gantry's account must not be usable to probe other kinds or namespaces.
func newDependency(index int, fields map[string]any, sent *unstructured.Unstructured, req workload.Request) workload.Object {
	path := specPath.Child("dependencies").Index(index)
	written := unstructured.Unstructured{Object: fields}
	d := workload.Object{
		Name: written.GetKind() + "/" + written.GetName(), Sent: sent, Locate: workload.At(path),
		Faults: checkScope(fields, path, req), MustBeNew: req.Old == nil,
	}
	switch gvk := written.GroupVersionKind(); {
	case gvk.Kind == "" || gvk.Version == "":
		d.Name = fmt.Sprintf("Dependency/%d", index)
		d.Faults = append(d.Faults, finding.New(finding.PreflightDryRun, path, "needs an apiVersion and a kind; add them"))
	case written.GetName() == "" && d.Faults == nil:
		d.Faults = append(d.Faults, finding.New(finding.PreflightDryRun, path.Child("metadata", "name"),
			"is missing, and the controller finds a dependency by its name; add one"))
	}
	return d
}

func (o createdObjects) placement(nodes *hardware.Fleet, launcherTakesNode bool) workload.Placement {
	p := o.Placement
	p.Target, p.Path = nodes, targetPath
	p.LauncherTakesNode = launcherTakesNode
	p.UnpinFix = "use placement Unpinned without nodeNames"
	if len(o.Nodes.Remaining) == 0 && len(o.Nodes.LeftOut) > 0 {
		p.Groups = [][]*corev1.Node{o.Nodes.LeftOut} // so that a pod which asks for too many GPUs is named
	}
	return p
}

// referencesOf returns those outside the pods.
func referencesOf(spec map[string]any) (references []workload.Reference) {
	for _, measurement := range []string{"goodputMeasurement", "bandwidthMeasurement"} {
		if name := fieldpath.At[string](spec, "jobTemplate", "spec", measurement, "logProfileRef"); name != "" {
			kind := schema.GroupKind{Group: nvcre.Group, Kind: "LogProfile"}
			references = append(references, workload.NewReference(kind, name, jobSpecPath.Child(measurement, "logProfileRef")))
		}
	}
	for i, dependency := range untyped.ObjectsAt(spec, "dependencies") {
		if dependency["kind"] != trainer.KindRuntime {
			references = append(references, workload.ClassReferences(dependency["spec"], specPath.Child("dependencies").Index(i).Child("spec"))...)
		}
	}
	return references
}
