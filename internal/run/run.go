// Package run works out what Kubeflow Trainer makes of a TrainJob and its
// runtime: the pods, and the faults for which its webhook refuses the two. That
// webhook never gets to those checks while the runtime does not exist.
package run

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

type object = map[string]any

// Path is where a Workflow holds its TrainJob.
var Path = field.NewPath("spec", "jobTemplate", "spec", "workload", "trainJob")

const (
	labelAncestor   = trainer.Group + "/trainjob-ancestor-step"
	ancestorTrainer = "trainer"
	node            = "node" // the training job, and its container
	datasetJob      = "dataset-initializer"
	modelJob        = "model-initializer"
)

// Runtime is a TrainingRuntime or a ClusterTrainingRuntime.
type Runtime struct {
	Object map[string]any
	// Path is its place among the dependencies, or nil if it is in the cluster.
	Path *field.Path
	// Name is the name that the TrainJob will use, with any suffix.
	Name string
}

// Run is a TrainJob on its runtime.
type Run struct {
	Pods []*Pod

	job     trainer.TrainJobSpec
	runtime Runtime
	spec    trainer.RuntimeSpec
	work    work
}

// Ref returns the runtime that a TrainJob's spec names, with the CRD's defaults.
func Ref(trainJob map[string]any) trainer.RuntimeRef {
	ref := fieldpath.At[object](trainJob, "runtimeRef")
	return trainer.RuntimeRef{
		Name:     fieldpath.At[string](ref, "name"),
		APIGroup: cmp.Or(fieldpath.At[string](ref, "apiGroup"), trainer.Group),
		Kind:     cmp.Or(fieldpath.At[string](ref, "kind"), trainer.KindClusterRuntime),
	}
}

// New reads a TrainJob's spec and its runtime. Without a runtime object there
// is one pod, which has only the trainer's settings. The error means that one
// of the two cannot be read, or is a [LimitError].
func New(trainJob map[string]any, rt Runtime) (*Run, error) {
	r := &Run{runtime: rt}
	if rt.Object == nil {
		r.runtime.Object = bareRuntime()
	}
	if err := errors.Join(decode(trainJob, &r.job), decode(fieldpath.At[object](r.runtime.Object, "spec"), &r.spec)); err != nil {
		return nil, err
	}
	jobs := fieldpath.At[[]any](r.runtime.Object, "spec", "template", "spec", "replicatedJobs")
	if len(jobs) > maxJobs {
		return nil, LimitError(fmt.Sprintf("its runtime has %d replicated jobs, and the limit is %d; give one job several replicas", len(jobs), maxJobs))
	}
	if len(r.job.RuntimePatches) > maxPatches {
		return nil, LimitError(fmt.Sprintf("it has %d runtime patches, and the limit is %d; combine them", len(r.job.RuntimePatches), maxPatches))
	}
	for i, job := range jobs {
		fields, _ := job.(object)
		pod, err := r.buildPod(i, fields, trainJob)
		if err != nil {
			return nil, err
		}
		r.Pods = append(r.Pods, pod)
	}
	return r, nil
}

func bareRuntime() object {
	return object{"spec": object{"template": object{"spec": object{"replicatedJobs": []any{object{
		"name": node,
		"template": object{
			"metadata": object{"labels": object{labelAncestor: ancestorTrainer}},
			"spec":     object{"template": object{"spec": object{"containers": []any{object{"name": node}}}}},
		},
	}}}}}}
}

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

// decode's errors leave out the library's, which can show a value.
func decode(fields object, into any) error {
	if hasHugeQuantity(fields, false) {
		return errors.New("a quantity has too many digits")
	}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, into) != nil {
		return errors.New("a field has the wrong type")
	}
	return nil
}

// hugeNumber matches a quantity that would take minutes to parse. Resolving
// refuses those, but a runtime in the cluster has not been through it.
var hugeNumber = regexp.MustCompile(`^\s*[+-]?(?:[0-9.]*[eE][+-]?[0-9]{3}|[0-9.]{65})`)

func hasHugeQuantity(value any, inQuantity bool) bool {
	switch value := value.(type) {
	case object:
		for key, child := range value {
			if hasHugeQuantity(child, inQuantity || slices.Contains([]string{"limits", "requests", "overhead", "sizeLimit", "divisor"}, key)) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return hasHugeQuantity(item, false) })
	case string:
		return inQuantity && hugeNumber.MatchString(value)
	}
	return false
}
