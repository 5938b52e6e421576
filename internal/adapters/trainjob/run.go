package trainjob

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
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
	// Sent is the whole TrainJob where a controller creates it. It is nil for one that is being admitted.
	Sent *unstructured.Unstructured
	// Dependencies are created along with it. WrittenNames has the manifest's name for each that is renamed.
	Dependencies []workload.Object
	WrittenNames map[string]string
}

// Run is a TrainJob on its runtime. It is made once, and never changed.
type Run struct {
	Written
	// TrainJob is a typed view of Spec.
	TrainJob trainer.TrainJobSpec
	Runtime  NamedRuntime
	// Pods has one for each replicated job. Without the runtime's object there
	// is one, which has only the trainer's settings.
	Pods []*Pod
	// Unreadable says why there are no pods. It may be a [limitError].
	Unreadable error

	// runtimeObject is the runtime's or a bare one, and spec a typed view of it.
	runtimeObject map[string]any
	spec          trainer.RuntimeSpec
	work          work
	// ofJobSet is the workload of its JobSet.
	ofJobSet *workload.Workload
}

// newRun builds the JobSet of a TrainJob on a runtime.
func newRun(written Written, runtime NamedRuntime) *Run {
	r := &Run{Written: written, Runtime: runtime, runtimeObject: runtime.Object}
	if r.runtimeObject == nil {
		r.runtimeObject = bareRuntime()
	}
	r.Pods, r.Unreadable = r.buildPods()
	if r.Unreadable == nil {
		r.ofJobSet, r.Unreadable = batch.ExpandJobSet(batch.JobSet{Unstructured: r.jobSet(), Locate: r.locate})
	}
	if r.Unreadable != nil {
		r.Pods, r.ofJobSet = nil, &workload.Workload{Namespace: r.Namespace}
	}
	for i, pod := range r.Pods {
		pod.Spec = r.ofJobSet.PodSets[i].Spec
	}
	return r
}

func (r *Run) buildPods() (pods []*Pod, _ error) {
	err := errors.Join(untyped.Convert(r.Spec, &r.TrainJob), untyped.Convert(fieldpath.At[map[string]any](r.runtimeObject, "spec"), &r.spec))
	if err != nil {
		return nil, err
	}
	jobs := fieldpath.At[[]any](r.runtimeObject, "spec", "template", "spec", "replicatedJobs")
	if len(jobs) > maxJobs {
		return nil, limitError(fmt.Sprintf("its runtime has %d replicated jobs, and the limit is %d; give one job several replicas", len(jobs), maxJobs))
	}
	if len(r.TrainJob.RuntimePatches) > maxPatches {
		return nil, limitError(fmt.Sprintf("it has %d runtime patches, and the limit is %d; combine them", len(r.TrainJob.RuntimePatches), maxPatches))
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
		if err := r.work.addPod(pod.Template); err != nil {
			return nil, err
		}
	}
	return pods, nil
}

// runsElsewhere reports a TrainJob that MultiKueue sends to another cluster.
func (r *Run) runsElsewhere() bool { return r.TrainJob.ManagedBy == "kueue.x-k8s.io/multikueue" }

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
