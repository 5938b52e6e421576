package kubeflow

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

const ignored = "so the MPI Operator never acts on the job"

// check reports what the MPI Operator's validation refuses, and what is in the way of the volumes that it adds.
func (j mpiJob) check(w *workload.Workload) {
	checkRoles(j.Object, mpiRolesPath, j.MPIReplicaSpecs, launcher, worker)
	ofLauncher, hasLauncher := j.MPIReplicaSpecs[launcher]
	switch {
	case !hasLauncher:
		j.Refuse(mpiRolesPath, "has no Launcher, %s; add one", ignored)
	case ptr.Deref(ofLauncher.Replicas, 1) != 1:
		j.Refuse(mpiRolesPath.Child(launcher, "replicas"), "is not 1, %s; set it to 1", ignored)
	}
	ofWorkers, hasWorkers := j.MPIReplicaSpecs[worker]
	workers := ptr.Deref(ofWorkers.Replicas, 0)
	if hasWorkers && workers < 1 {
		j.Refuse(mpiRolesPath.Child(worker, "replicas"), "is missing or below 1, %s; set it, or remove the Worker", ignored)
	}
	j.CheckName(validation.DNS1035LabelMaxLength-len(fmt.Sprint("-worker-", max(workers-1, 0))), "since it starts the hostname of each worker")
	j.RefuseNegative(templated.Spec.Child("slotsPerWorker"), j.SlotsPerWorker)
	j.RefuseNegative(runPolicyPath.Child("backoffLimit"), j.RunPolicy.BackoffLimit)
	j.RefuseNegative(runPolicyPath.Child("ttlSecondsAfterFinished"), j.RunPolicy.TTLSecondsAfterFinished)
	if policy := ptr.Deref(j.RunPolicy.CleanPodPolicy, "None"); !slices.Contains([]string{"None", "Running", "All"}, policy) {
		j.Refuse(runPolicyPath.Child("cleanPodPolicy"), "%s is not a known policy, %s; use None, Running or All", finding.Quote(policy), ignored)
	}
	for _, pods := range w.PodSets {
		if policy := j.MPIReplicaSpecs[pods.Name].RestartPolicy; !slices.Contains([]string{"", "Never", "OnFailure"}, policy) {
			j.Refuse(pods.Locate.Path("spec.restartPolicy"), "is %s, %s; use Never or OnFailure", finding.Quote(policy), ignored)
		}
		j.checkFree(pods, sshVolume, j.sshFolder())
		if pods.Name == launcher {
			j.checkFree(pods, configVolume, configFolder)
		}
	}
}

// checkFree reports a template that has the name or the folder of a volume that the operator adds.
func (j mpiJob) checkFree(pods *workload.PodSet, volume, folder string) {
	if i := slices.IndexFunc(pods.Spec.Volumes, func(own corev1.Volume) bool { return own.Name == volume }); i >= 0 {
		j.Refuse(pods.Locate.Path(fmt.Sprintf("spec.volumes[%d].name", i)), "the MPI Operator adds a volume %q too, so the pods would be refused; rename this one", volume)
	}
	if len(pods.Spec.Containers) == 0 {
		return
	}
	if i := slices.IndexFunc(pods.Spec.Containers[0].VolumeMounts, func(own corev1.VolumeMount) bool { return own.MountPath == folder }); i >= 0 {
		j.Refuse(pods.Locate.Path(fmt.Sprintf("spec.containers[0].volumeMounts[%d].mountPath", i)),
			"the MPI Operator mounts its volume %q there too, so the pods would be refused; mount this one elsewhere", volume)
	}
}
