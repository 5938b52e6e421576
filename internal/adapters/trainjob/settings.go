package trainjob

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// maxWarnings bounds those of one pod.
const maxWarnings = 10

func (p *Pod) warn(path *field.Path, format string, args ...any) {
	p.warnings = append(p.warnings, finding.New(finding.PreflightTrainJob, path, format, args...).AsUnknown())
}

// checkSettings warns of what Trainer admits, but then ignores or turns to harm.
func (r *Run) checkSettings() []finding.Finding {
	var f faults
	for _, pod := range r.Pods {
		f.warnings = append(f.warnings, pod.warnings...)
	}
	settings := r.settings()
	hasTrainer := slices.ContainsFunc(r.Pods, func(p *Pod) bool { return p.ancestor == ancestorTrainer })
	if ignored := r.needAncestor(); !hasTrainer && len(ignored) > 0 {
		f.warn(r.inRuntime(field.NewPath("spec", "template", "spec", "replicatedJobs")),
			"no job of the runtime has the label %s: %s, so Trainer ignores the TrainJob's %s; add it to the training job's template.metadata.labels",
			labelAncestor, ancestorTrainer, strings.Join(ignored, ", "))
	}
	if hasTrainer && settings.ResourcesPerNode != nil && r.spec.MLPolicy == nil {
		f.warn(r.Path.Child("trainer", "resourcesPerNode"), "is ignored by Trainer 2.3, because the runtime has no mlPolicy; add mlPolicy: {numNodes: 1} to it")
	}
	if workers := r.pod(node); r.policy().MPI != nil && r.pod(launcher) != nil && workers != nil && workers.ancestor == ancestorTrainer && settings.Command != nil {
		f.warn(r.Path.Child("trainer", "command"),
			`also replaces the sshd of the MPI workers, because the job "node" has the label %s; keep that label only on the launcher`, labelAncestor)
	}
	return f.all()
}

// needAncestor names the trainer's settings that reach no pod without the ancestor label.
func (r *Run) needAncestor() (names []string) {
	for _, name := range []string{"image", "command", "args", "env", "resourcesPerNode"} {
		reachesWorkers := r.launcherIsNode() && (name == "env" || name == "resourcesPerNode")
		if fieldpath.At[any](r.Spec, "trainer", name) != nil && !reachesWorkers {
			names = append(names, name)
		}
	}
	if r.policy().MPI == nil && ptr.Deref(r.settings().NumNodes, 1) > 1 {
		names = append(names, "numNodes")
	}
	return names
}
