package trainjob

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Each queueing system looks for the name of its queue in its own places.

// ofTrainJobs is Kueue's name for its integration.
const ofTrainJobs = trainer.Group + "/trainjob"

// kueueQueue prefers the TrainJob's label to the JobSet's.
func (r *Run) kueueQueue() workload.QueueRef {
	const label = queue.LabelKueueQueue
	ref := workload.QueueRef{Name: r.Labels[label], Path: r.LabelsPath.Key(label)}
	switch ofJobSet := r.onJobSet("labels", label); {
	case ref.Name != "":
		ref.Integrations, ref.CheckRelease = []string{ofTrainJobs}, r.checkKueueRelease
	case ofJobSet.Name != "":
		ref.Name, ref.Path, ref.Integrations = ofJobSet.Name, ofJobSet.Path, []string{queue.OfJobSets}
	default:
		ref.Integrations = []string{ofTrainJobs, queue.OfJobSets, queue.OfJobs}
	}
	if ptr.Deref(r.TrainJob.Suspend, false) {
		ref.SuspendPath = r.Path.Child("suspend")
	}
	return ref
}

// kaiQueue prefers the JobSet's label to the TrainJob's.
func (r *Run) kaiQueue() workload.NamedQueue {
	if ofJobSet := r.onJobSet("labels", queue.LabelKAIQueue); ofJobSet.Name != "" {
		return ofJobSet
	}
	return workload.NamedQueue{Name: r.Labels[queue.LabelKAIQueue], Path: r.LabelsPath.Key(queue.LabelKAIQueue)}
}

// volcanoQueue is that of the PodGroup, if Trainer makes one.
func (r *Run) volcanoQueue() workload.NamedQueue {
	if !r.podGroup("volcano") {
		return workload.NamedQueue{}
	}
	named := r.onJobSet("annotations", queue.AnnotationVolcanoQueue)
	named.Path = cmp.Or(named.Path, r.inRuntime(field.NewPath("spec", "podGroupPolicy")))
	return named
}

// onJobSet reads one of the JobSet's labels or annotations.
func (r *Run) onJobSet(section, key string) (named workload.NamedQueue) {
	named.Name = fieldpath.At[string](r.jobSetMetadata(), "metadata", section, key)
	if named.Name != "" {
		named.Path, _ = r.locate("metadata." + section + "[" + key + "]")
	}
	return named
}

// resumesByPatch is the first release of Kueue that resumes a TrainJob through runtimePatches, which came with Trainer 2.2.
var resumesByPatch = version.MajorMinor(0, 17)

// checkKueueRelease sends a TrainJob that is only there to show whether the API server knows that field.
func (r *Run) checkKueueRelease(ctx context.Context, api cluster.API, kueue *version.Version) []finding.Finding {
	if kueue.LessThan(resumesByPatch) || len(r.TrainJob.RuntimePatches) > 0 && r.Sent == nil {
		return nil
	}
	probe := cluster.NewObject(trainer.JobKind)
	probe.SetNamespace(r.Namespace)
	probe.SetName("gantry-release-probe")
	probe.Object["spec"] = map[string]any{"runtimePatches": []any{}}
	warnings, _ := api.DryRun(ctx, probe) // it is refused, since it names no runtime
	if !slices.Contains(warnings, `unknown field "spec.runtimePatches"`) {
		return nil
	}
	return []finding.Finding{finding.New(finding.FitQueue, r.LabelsPath.Key(queue.LabelKueueQueue),
		"Kueue %s resumes a TrainJob through runtimePatches, which this cluster's Trainer lacks, so the run stays suspended; have Trainer upgraded to 2.2 or later, or remove the label", kueue)}
}
