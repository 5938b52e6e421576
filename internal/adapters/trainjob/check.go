package trainjob

// A check denies where every release of Trainer that has the feature refuses.
// The others only warn, since Gantry does not know the installed release.

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/pkg/finding"
)

type faults struct{ denials, warnings []finding.Finding }

func (f *faults) deny(path *field.Path, format string, args ...any) {
	if len(f.denials) < finding.MaxPerRule {
		f.denials = append(f.denials, finding.New(finding.PreflightTrainJob, path, format, args...))
	}
}

func (f *faults) warn(path *field.Path, format string, args ...any) {
	if len(f.warnings) < finding.MaxPerRule {
		f.warnings = append(f.warnings, finding.New(finding.PreflightTrainJob, path, format, args...).AsUnknown())
	}
}

func (f *faults) all() []finding.Finding { return slices.Concat(f.denials, f.warnings) }

// checkRuntime reports what Trainer refuses in a runtime among the dependencies.
func (r *Run) checkRuntime() []finding.Finding {
	containerOf := map[string]string{ancestorTrainer: node, datasetJob: datasetJob, modelJob: modelJob}
	var f faults
	for i, job := range r.spec.Template.Spec.ReplicatedJobs {
		ancestor := job.Template.Labels[labelAncestor]
		container, known := containerOf[ancestor]
		if !known {
			continue
		}
		path := r.jobsPath().Index(i)
		if ptr.Deref(job.Replicas, 1) != 1 {
			f.deny(path.Child("replicas"), "must be 1 in the %s job; Trainer takes the number of pods from numNodes", ancestor)
		}
		if findContainer(job.Template.Spec.Template.Spec.Containers, container) == nil {
			f.deny(path.Child("template", "spec", "template", "spec", "containers"), "has no container named %q, which the %s job needs; rename one",
				container, ancestor)
		}
	}
	return f.all()
}

// checkTrainJob reports what Trainer refuses in the TrainJob, once its runtime exists.
func (r *Run) checkTrainJob() []finding.Finding {
	var f faults
	if initializer := r.TrainJob.Initializer; initializer != nil {
		r.checkInitializer(&f, initializer.Dataset, "dataset", datasetJob)
		r.checkInitializer(&f, initializer.Model, "model", modelJob)
	}
	r.checkPatches(&f)
	r.checkFramework(&f)
	return f.all()
}

func (r *Run) checkInitializer(f *faults, download *trainer.Download, name, job string) {
	if download == nil {
		return
	}
	path := r.Path.Child("initializer", name)
	pod := r.pod(job)
	if pod == nil {
		f.deny(path, "needs a replicated job named %q in the runtime; add it, or remove the initializer", job)
		return
	}
	switch container := findContainer(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), job); {
	case container == nil && !r.containers().Has(jobContainer{job: job, container: job}):
		f.deny(path, "needs a container named %q in the runtime's job of that name; rename it", job)
	case container != nil && !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == "initializer" }):
		f.warn(path, `Trainer 2.3 and later need a volume mount named "initializer" in the container %q; add it`, job)
	}
}

type jobContainer struct{ job, container string }

// containers also has those that only a patch names, which Trainer then takes to exist.
func (r *Run) containers() sets.Set[jobContainer] {
	all := sets.New[jobContainer]()
	for _, pod := range r.Pods {
		for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			all.Insert(jobContainer{job: pod.Job, container: container.Name})
		}
	}
	for _, patched := range r.patchedJobs {
		spec := patched.Template.Spec.Template.Spec
		for _, container := range slices.Concat(spec.Containers, spec.InitContainers) {
			all.Insert(jobContainer{job: patched.Name, container: container.Name})
		}
	}
	return all
}

// patchedJobs yields every job of every runtime patch, with its path.
func (r *Run) patchedJobs(yield func(*field.Path, trainer.ReplicatedJobPatch) bool) {
	for i, patch := range r.TrainJob.RuntimePatches {
		for j, job := range ptr.Deref(patch.TrainingRuntimeSpec, trainer.RuntimeSpecPatch{}).Template.Spec.ReplicatedJobs {
			if !yield(r.patchedJobPath(i, j), job) {
				return
			}
		}
	}
}

func (r *Run) checkPatches(f *faults) {
	for i, patch := range r.TrainJob.RuntimePatches {
		if path := r.Path.Child("runtimePatches").Index(i).Child("manager"); len(validation.IsDomainPrefixedPath(path, patch.Manager)) > 0 {
			f.deny(path, `%s must be a domain-prefixed path, such as "example.com/team"`, finding.Quote(patch.Manager))
		}
	}
	var jobs []string
	for _, pod := range r.Pods {
		jobs = append(jobs, pod.Job)
	}
	missing := sets.New[string]()
	for path, job := range r.patchedJobs {
		pod := r.pod(job.Name)
		if pod == nil && !missing.Has(job.Name) {
			f.warn(path.Child("name"), "the runtime has no job %s, so a runtime patch for it adds one that cannot start; %s",
				finding.Quote(job.Name), finding.Hint(job.Name, jobs, "it has "+cmp.Or(finding.List(jobs), "none")))
		}
		if pod == nil {
			missing.Insert(job.Name)
			continue
		}
		path = path.Child("template", "spec", "template", "spec")
		patch := job.Template.Spec.Template.Spec
		checkContainerPatches(f, patch.InitContainers, pod.Spec.InitContainers, path.Child("initContainers"))
		checkContainerPatches(f, patch.Containers, pod.Spec.Containers, path.Child("containers"))
		for k, container := range patch.Containers {
			if len(container.Env) > 0 && slices.Contains([]string{node, datasetJob, modelJob}, container.Name) {
				f.deny(path.Child("containers").Index(k).Child("env"), "cannot be patched on the container %q; set it in the TrainJob's trainer or initializer",
					container.Name)
			}
		}
	}
}

func checkContainerPatches(f *faults, patches []trainer.ContainerPatch, existing []corev1.Container, path *field.Path) {
	for i, patch := range patches {
		if findContainer(existing, patch.Name) == nil {
			f.warn(path.Index(i).Child("name"), "the runtime's job has no container %s, so the patch adds one with no image; name one of the runtime's",
				finding.Quote(patch.Name))
		}
	}
}

func findContainer(containers []corev1.Container, name string) *corev1.Container {
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &containers[i]
	}
	return nil
}
