package run

import (
	"slices"

	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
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
