package trainjob

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Pod is the pod template of one replicated job, as it stands in the JobSet.
type Pod struct {
	Job string
	// Trains says that the job has one pod for each of the trainer's nodes.
	Trains bool
	// Replicas is the number of its Jobs, and Parallelism that of the pods of each.
	Replicas, Parallelism int
	// Template is the whole template, and Spec a typed view of its spec.
	Template map[string]any
	Spec     corev1.PodSpec
	// MergedOnly are the resources of the runtime that Trainer 2.3 keeps beside resourcesPerNode, and 2.2 drops.
	MergedOnly []corev1.ResourceName

	// replicatedJob holds Template.
	replicatedJob map[string]any
	ancestor      string
	layers        []layer
	trainJobPath  *field.Path
	// addedPort is the field of the port that Trainer adds for torchrun, or "".
	addedPort string
	// warnings are about what happened to its settings on the way.
	warnings []finding.Finding
}

var podOfJob = []string{"template", "spec", "template"}

// buildPod applies the runtime patches to a replicated job.
func (r *Run) buildPod(index int, job map[string]any) (*Pod, error) {
	typed := r.spec.Template.Spec.ReplicatedJobs[index]
	p := &Pod{trainJobPath: r.Path, Job: typed.Name, replicatedJob: map[string]any{}}
	maps.Copy(p.replicatedJob, runtime.DeepCopyJSON(job))
	p.Template = untyped.Child(p.replicatedJob, podOfJob...)
	base := layer{template: fieldpath.At[map[string]any](job, podOfJob...)}
	if r.Runtime.inManifest() {
		base.path = r.jobsPath().Index(index).Child("template", "spec", "template")
	}
	p.layers = []layer{base}

	if err := r.applyOlderOverrides(p); err != nil {
		return nil, err
	}
	for i, patch := range untyped.ObjectsAt(r.Spec, "runtimePatches") {
		for j, patched := range untyped.ObjectsAt(patch, "trainingRuntimeSpec", "template", "spec", "replicatedJobs") {
			if patched["name"] != p.Job {
				continue
			}
			template := fieldpath.At[map[string]any](patched, podOfJob...)
			if err := r.work.addMerge(p.Template, template); err != nil {
				return nil, err
			}
			path := r.patchedJobPath(i, j).Child("template", "spec", "template")
			if err := p.merge(layer{template: template, path: path}); err != nil {
				return nil, err
			}
			untyped.CopyMetadata(untyped.Child(p.replicatedJob, "template"), fieldpath.At[map[string]any](patched, "template"))
		}
	}
	untyped.Child(p.replicatedJob, "template", "spec")["template"] = p.Template
	p.ancestor = fieldpath.At[string](p.replicatedJob, "template", "metadata", "labels", labelAncestor)
	return p, nil
}

// merge leaves out containers that the runtime does not have. Trainer admits
// them, so they get a warning and not the denial of a container with no image.
func (p *Pod) merge(l layer) (err error) {
	defer func() {
		if recover() != nil { // the library trusts the types of merge keys
			err = errUnmergeable
		}
	}()
	if l.template == nil {
		return nil
	}
	patch := runtime.DeepCopyJSON(l.template)
	spec := fieldpath.At[map[string]any](patch, "spec")
	for _, list := range []string{"containers", "initContainers"} {
		if items, ok := spec[list].([]any); ok {
			spec[list] = slices.DeleteFunc(items, func(item any) bool { return p.container(list, untyped.NameOf(item)) == nil })
		}
	}
	p.Template, err = strategicpatch.StrategicMergeMapPatch(p.Template, patch, corev1.PodTemplateSpec{})
	if err != nil {
		return errUnmergeable
	}
	p.layers = append(p.layers, l)
	return nil
}

var errUnmergeable = errors.New("a runtime patch cannot be merged into the runtime")

func (p *Pod) container(list, name string) map[string]any {
	items := fieldpath.At[[]any](p.Template, "spec", list)
	if i := slices.IndexFunc(items, func(item any) bool { return untyped.NameOf(item) == name }); i >= 0 {
		fields, _ := items[i].(map[string]any)
		return fields
	}
	return nil
}

// countPods follows Trainer's plugins, which give numNodes to the job "node" under MPI, and otherwise to the first trainer.
func (r *Run) countPods(pods []*Pod) {
	counted := false
	policy, numNodes := r.policy(), r.settings().NumNodes
	for i, pod := range pods {
		job := r.spec.Template.Spec.ReplicatedJobs[i]
		replicas := ptr.Deref(job.Replicas, 1)
		parallelism := ptr.Deref(job.Template.Spec.Parallelism, 1)
		if pod.ancestor == ancestorTrainer && r.spec.MLPolicy != nil {
			parallelism = ptr.Deref(policy.NumNodes, 1)
		}
		if policy.MPI != nil {
			pod.Trains = pod.Job == node
		} else {
			pod.Trains = pod.ancestor == ancestorTrainer && !counted
		}
		counted = counted || pod.Trains
		if pod.Trains && numNodes != nil {
			parallelism = int32(r.workers(int(*numNodes)))
		}
		if pod.isInitializer() || pod.ancestor == ancestorTrainer {
			replicas = 1
		}
		pod.Replicas = int(max(replicas, 0))
		pod.Parallelism = int(max(parallelism, 0))
	}
}

func (p *Pod) isInitializer() bool { return p.ancestor == datasetJob || p.ancestor == modelJob }

// workers returns how many pods of the training job a run on some nodes has.
func (r *Run) workers(numNodes int) int {
	if r.launcherIsNode() {
		return max(numNodes-1, 1)
	}
	return numNodes
}

func (r *Run) launcherIsNode() bool { return r.policy().MPI != nil && r.policy().MPI.RunLauncherAsNode }
