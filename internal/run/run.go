// Package run is a TrainJob wherever it is written, and what Kubeflow Trainer, JobSet
// and the Job controller make of it: a JobSet, its Jobs and their pods. It also has
// the faults for which they refuse a run that can be told without a cluster.
package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

const (
	labelAncestor   = trainer.Group + "/trainjob-ancestor-step"
	ancestorTrainer = "trainer"
	node            = "node" // the training job, and its container
	launcher        = "launcher"
	datasetJob      = "dataset-initializer"
	modelJob        = "model-initializer"
)

// Written is a TrainJob as it will be created, and its place in a manifest.
type Written struct {
	Namespace string
	// Name and Labels are the TrainJob's.
	Name   string
	Labels map[string]string
	// Spec is the TrainJob's spec.
	Spec map[string]any
	// Path, NamePath and LabelsPath lead to where the manifest decides those.
	Path, NamePath, LabelsPath *field.Path
	// Dependencies are created along with it.
	Dependencies []Dependency
}

// Dependency is an object of the same manifest, and its place there.
type Dependency struct {
	Object map[string]any
	Path   *field.Path
}

// Run is a TrainJob on its runtime. It is made once, and never changed.
type Run struct {
	Written
	// TrainJob is a typed view of Spec.
	TrainJob trainer.TrainJobSpec
	Runtime  Runtime
	// Pods has one for each replicated job. Without the runtime's object there
	// is one, which has only the trainer's settings.
	Pods []*Pod
	// Unreadable says why there are no pods. It may be a [LimitError].
	Unreadable error

	// runtimeObject is the runtime's or a bare one, and spec a typed view of it.
	runtimeObject map[string]any
	spec          trainer.RuntimeSpec
	work          work
}

// New finds the runtime of a TrainJob, and builds its pods.
func New(ctx context.Context, cluster Reader, written Written) *Run {
	r := &Run{Written: written, Runtime: findRuntime(ctx, cluster, written)}
	r.runtimeObject = r.Runtime.Object
	if r.runtimeObject == nil {
		r.runtimeObject = bareRuntime()
	}
	r.Pods, r.Unreadable = r.buildPods()
	return r
}

func (r *Run) buildPods() (pods []*Pod, _ error) {
	err := errors.Join(Decode(r.Spec, &r.TrainJob), Decode(fieldpath.At[map[string]any](r.runtimeObject, "spec"), &r.spec))
	if err != nil {
		return nil, err
	}
	jobs := fieldpath.At[[]any](r.runtimeObject, "spec", "template", "spec", "replicatedJobs")
	if len(jobs) > maxJobs {
		return nil, LimitError(fmt.Sprintf("its runtime has %d replicated jobs, and the limit is %d; give one job several replicas", len(jobs), maxJobs))
	}
	if len(r.TrainJob.RuntimePatches) > maxPatches {
		return nil, LimitError(fmt.Sprintf("it has %d runtime patches, and the limit is %d; combine them", len(r.TrainJob.RuntimePatches), maxPatches))
	}
	for i, job := range jobs {
		fields, _ := job.(map[string]any)
		pod, err := r.buildPod(i, fields)
		if err != nil {
			return nil, err
		}
		pods = append(pods, pod)
	}
	r.countPods(pods)
	for _, pod := range pods {
		r.applyPlugins(pod, pods)
		if err := errors.Join(r.work.addPod(pod.Template), Decode(fieldpath.At[map[string]any](pod.Template, "spec"), &pod.Spec)); err != nil {
			return nil, err
		}
	}
	return pods, nil
}

// RunsHere is false where MultiKueue sends the TrainJob to another cluster.
func (r *Run) RunsHere() bool { return r.TrainJob.ManagedBy != "kueue.x-k8s.io/multikueue" }

func (r *Run) settings() trainer.Trainer { return ptr.Deref(r.TrainJob.Trainer, trainer.Trainer{}) }

func (r *Run) policy() trainer.MLPolicy {
	if r.spec.MLPolicy == nil {
		return trainer.MLPolicy{}
	}
	return *r.spec.MLPolicy
}

func (r *Run) pod(job string) *Pod {
	if i := slices.IndexFunc(r.Pods, func(p *Pod) bool { return p.Job == job }); i >= 0 {
		return r.Pods[i]
	}
	return nil
}
