package trainjob

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/queue"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// The variables that each framework's plugin sets itself.
var (
	torchEnv   = []string{"PET_NNODES", "PET_NPROC_PER_NODE", "PET_NODE_RANK", "PET_MASTER_ADDR", "PET_MASTER_PORT"}
	xgboostEnv = []string{"DMLC_TRACKER_URI", "DMLC_TRACKER_PORT", "DMLC_TASK_ID", "DMLC_NUM_WORKER"}
	mpiEnv     = []string{"OMPI_MCA_orte_default_hostfile", "OMPI_MCA_plm_rsh_args", "OMPI_MCA_orte_keep_fqdn_hostnames", "OMPI_MCA_orte_set_default_slots"}
)

func (r *Run) checkFramework(f *faults) {
	policy, settings := r.policy(), r.settings()
	for i, variable := range settings.Env {
		path := r.Path.Child("trainer", "env").Index(i).Child("name")
		switch {
		case policy.Torch != nil && slices.Contains(torchEnv, variable.Name), policy.XGBoost != nil && slices.Contains(xgboostEnv, variable.Name):
			f.deny(path, "%s is reserved, since Trainer sets it; remove it", variable.Name)
		case policy.MPI != nil && slices.Contains(mpiEnv, variable.Name):
			f.warn(path, "%s is reserved in Trainer 2.3 and later, which sets it; remove it", variable.Name)
		}
	}
	if policy.Torch != nil {
		r.checkEnvInjection(f, policy.Torch.EnvInjection)
		if slices.Equal(settings.Command, []string{"tune", "run"}) {
			r.checkTorchTune(f, settings)
		}
	}
	if policy.MPI != nil && policy.MPI.RunLauncherAsNode && ptr.Deref(settings.NumNodes, 1) >= 2 && (!r.hasJob(launcher) || !r.hasJob(node)) {
		f.deny(r.Path.Child("trainer", "numNodes"),
			`must be 1, because the runtime has runLauncherAsNode without both a "launcher" and a "node" job; add the missing one`)
	}
	if pod := r.pod(node); policy.Flux != nil && pod != nil && findContainer(pod.Spec.InitContainers, "flux-installer") != nil {
		path, _ := pod.Locate("spec.initContainers")
		f.deny(path, `has a container "flux-installer", a name that Trainer reserves; rename it`)
	}
	r.checkVolcano(f)
}

// hasJob also counts a job that only a patch adds, as Trainer does.
func (r *Run) hasJob(name string) bool {
	for _, job := range r.patchedJobs {
		if job.Name == name {
			return true
		}
	}
	return r.pod(name) != nil
}

func (r *Run) checkEnvInjection(f *faults, injection *trainer.EnvInjection) {
	if injection == nil {
		return
	}
	existing := r.containers()
	for i, target := range injection.Targets {
		for j, name := range target.ContainerNames {
			if !existing.Has(jobContainer{job: target.JobName, container: name}) {
				f.deny(r.inRuntime(field.NewPath("spec", "mlPolicy", "torch", "envInjection", "targets").Index(i).Child("containerNames").Index(j)),
					"the runtime has no container %s in a job %s; name one that it has", finding.Quote(name), finding.Quote(target.JobName))
			}
		}
	}
}

func (r *Run) checkVolcano(f *faults) {
	if fieldpath.At[any](r.runtimeObject, "spec", "podGroupPolicy", "volcano") == nil {
		return
	}
	name, set := r.spec.Template.Metadata.Annotations[queue.AnnotationVolcanoQueue]
	path := r.inRuntime(field.NewPath("spec", "template", "metadata", "annotations").Key(queue.AnnotationVolcanoQueue))
	for i, patch := range r.TrainJob.RuntimePatches {
		if value, ok := ptr.Deref(patch.TrainingRuntimeSpec, trainer.RuntimeSpecPatch{}).Template.Metadata.Annotations[queue.AnnotationVolcanoQueue]; ok {
			name = value
			set = true
			path = r.Path.Child("runtimePatches").Index(i).Child("trainingRuntimeSpec", "template", "metadata", "annotations").Key(queue.AnnotationVolcanoQueue)
		}
	}
	if set && name == "" {
		f.deny(path, "the Volcano queue's name is empty; name one, or remove the annotation")
	}
}
