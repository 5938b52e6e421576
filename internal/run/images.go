package run

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster/answer"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// RuntimeImages returns the images that a runtime brings to a run. A TrainJob
// that has an image replaces only that of the trainer's node container.
func RuntimeImages(runtime map[string]any, trainJobHasImage bool) []string {
	var all []string
	for _, item := range fieldpath.At[[]any](runtime, "spec", "template", "spec", "replicatedJobs") {
		job, _ := item.(object)
		var images []string
		for _, use := range image.Find(job, nil, "") {
			images = append(images, use.Image)
		}
		isTrainer := fieldpath.At[string](job, "template", "metadata", "labels", labelAncestor) == ancestorTrainer
		if isTrainer && trainJobHasImage {
			pod := Pod{Template: fieldpath.At[object](job, podOfJob...)}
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

// CheckImages judges the images of a runtime in the cluster, at the place that names it.
// unread has a finding if the cluster gave no answer, so that it could have any image.
func (r Runtime) CheckImages(path *field.Path, trainJobHasImage bool, registries []string) (found, unread []finding.Finding) {
	source := "the " + r.Ref.Kind + " " + finding.Quote(r.Ref.Name)
	if why := answer.Unanswered(r.Err); why != "" {
		return nil, []finding.Finding{finding.New(finding.PreflightUnverified, path, "could not check the images of %s: %s; try again", source, why)}
	}
	var uses []image.Use
	for _, name := range RuntimeImages(r.Object, trainJobHasImage) {
		uses = append(uses, image.Use{Image: name, Path: path, Source: source})
	}
	return image.Check(uses, registries), nil
}
