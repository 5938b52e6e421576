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
// unread has a finding if the cluster gave no answer, so that it could have any image.
func (r Runtime) Images(path *field.Path, trainJobHasImage bool) (uses []image.Use, unread []finding.Finding) {
	if why := answer.Unanswered(r.Err); why != "" {
		return nil, []finding.Finding{finding.New(finding.PreflightUnverified, path, "could not check the images of %s: %s; try again", r.name(), why)}
	}
	for _, name := range RuntimeImages(r.Object, trainJobHasImage) {
		uses = append(uses, image.Use{Image: name, Path: path, Source: r.name()})
	}
	return uses, nil
}

func (r Runtime) name() string { return "the " + r.Ref.Kind + " " + finding.Quote(r.Ref.Name) }

// Pulls returns the images of a pod, each at the field that sets it. Those that it only mounts need no build for its nodes.
func (r *Run) Pulls(p *Pod, nodes image.Nodes) (pulls []image.Pull) {
	for _, use := range image.Find(p.Template["spec"], field.NewPath("spec"), "") {
		pull := image.Pull{Use: use}
		if !fieldpath.Within(use.Path.String(), "spec.volumes") {
			pull.Nodes = nodes
		}
		var inManifest bool
		pull.Path, inManifest = p.Locate(use.Path.String())
		if !inManifest {
			pull.Source = r.Runtime.name()
		}
		pulls = append(pulls, pull)
	}
	return pulls
}
