package trainjob

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// imagesOfRuntime returns the images that a runtime brings to a run. A TrainJob
// that has an image replaces only that of the trainer's node container.
func imagesOfRuntime(runtime map[string]any, trainJobHasImage bool) []string {
	var all []string
	for _, item := range fieldpath.At[[]any](runtime, "spec", "template", "spec", "replicatedJobs") {
		job, _ := item.(map[string]any)
		var images []string
		for _, use := range image.Find(job, nil, "") {
			images = append(images, use.Image)
		}
		isTrainer := fieldpath.At[string](job, "template", "metadata", "labels", labelAncestor) == ancestorTrainer
		if isTrainer && trainJobHasImage {
			pod := Pod{Template: fieldpath.At[map[string]any](job, podOfJob...)}
			replaced := fieldpath.At[string](pod.container("containers", node), "image")
			if i := slices.Index(images, replaced); i >= 0 {
				images = slices.Delete(images, i, i+1)
			}
		}
		all = append(all, images...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Images returns those of a runtime in the cluster, at the place that names it.
// If the cluster gave no answer the runtime could have any image, which is a gap in the guards.
func (r NamedRuntime) Images(path *field.Path, trainJobHasImage bool) workload.Expansion {
	if why := answer.Unanswered(r.Err); why != "" {
		gap := finding.Unverified(path, "could not check the images of %s: %s; try again", r.name(), why).AsUnfinished(image.Restrictions...)
		return workload.Found(gap).AsLatent() // the workload's own gap is the one to warn of
	}
	var uses []image.Use
	for _, name := range imagesOfRuntime(r.Object, trainJobHasImage) {
		uses = append(uses, image.Use{Image: name, Path: path, Source: r.name()})
	}
	return workload.Expansion{Images: uses}
}

func (r NamedRuntime) name() string { return "the " + r.Ref.Kind + " " + finding.Quote(r.Ref.Name) }
