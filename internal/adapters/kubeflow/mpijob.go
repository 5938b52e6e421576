package kubeflow

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// An MPIJob has no webhook. One that its controller refuses is stored, and gets only an Event.

// mpiSpec has the fields of the MPI Operator 0.8.
type mpiSpec struct {
	MPIReplicaSpecs        map[string]replicaSpec `json:"mpiReplicaSpecs" schema:"required"`
	RunPolicy              runPolicy              `json:"runPolicy"`
	SlotsPerWorker         *int32                 `json:"slotsPerWorker"`
	RunLauncherAsWorker    bool                   `json:"runLauncherAsWorker"`
	SSHAuthMountPath       string                 `json:"sshAuthMountPath"`
	LauncherCreationPolicy string                 `json:"launcherCreationPolicy"`
	MPIImplementation      string                 `json:"mpiImplementation" enum:"OpenMPI Intel MPICH"`
}

const (
	launcher, worker = "Launcher", "Worker"

	sshVolume, rootSSHPath     = "ssh-auth", "/root/.ssh"
	configVolume, configFolder = "mpi-job-config", "/etc/mpi"
)

var (
	mpiRolesPath = templated.Spec.Child("mpiReplicaSpecs")
	mpiOperators = []types.NamespacedName{{Namespace: "mpi-operator", Name: "mpi-operator"}, {Namespace: "kubeflow", Name: "mpi-operator"}}
)

// MPIJobs is the adapter of an MPIJob of v2beta1.
var MPIJobs = templated.New(layoutOf("spec.mpiReplicaSpecs", "mpi-operator", "mpijob"), expandMPIJob)

type mpiJob struct {
	*templated.Object
	*mpiSpec
}

func expandMPIJob(_ context.Context, _ cluster.View, o *templated.Object, spec *mpiSpec) workload.Expansion {
	job := mpiJob{Object: o, mpiSpec: spec}
	var steps []workload.Step
	var sizes []workload.Size
	if role, isSet := spec.MPIReplicaSpecs[launcher]; isSet {
		steps = append(steps, job.launcherStep(role))
	}
	if role, isSet := spec.MPIReplicaSpecs[worker]; isSet {
		pods := podsOfRole(o, mpiRolesPath, worker, role, ptr.Deref(role.Replicas, 0))
		steps = append(steps, o.PodStep(pods, o.GetName()+"-worker-0", mpiOperators, func(pod *unstructured.Unstructured) { job.makeWorker(pod.Object, role) }))
		sizes = append(sizes, workload.Gang(mpiRolesPath.Child(worker, "replicas"), "replicas", pods.Parallelism, pods))
	}
	w := o.NewWorkload(steps...)
	w.Sizes = sizes
	w.Generated = []workload.Name{{Kind: "Service", Name: o.GetName()}, {Kind: "ConfigMap", Name: o.GetName() + "-config"}, {Kind: "Secret", Name: o.GetName() + "-ssh"}}
	spec.RunPolicy.describe(o, w)
	job.check(w)
	return templated.Workloads(w)
}

func (j mpiJob) launcherStep(role replicaSpec) workload.Step {
	pods := podsOfRole(j.Object, mpiRolesPath, launcher, role, 1)
	pods.StartsLater = j.LauncherCreationPolicy == "WaitForWorkersReady"
	atRole := func(string) (*field.Path, string) { return mpiRolesPath.Child(launcher), "" }
	job := batch.Job{Name: launcher, Replicas: 1, Locate: atRole, RefusalRule: finding.WorkloadSpec}
	return batch.JobStep(job, batch.PodStep(pods), mpiOperators, func(*unstructured.Unstructured) *unstructured.Unstructured {
		made := workload.FromTemplate(map[string]any{"spec": map[string]any{"template": pods.Template}}, "batch/v1", "Job", j.GetName()+"-launcher", j.Unstructured)
		templated.Label(made.Object, "app", j.GetName())
		j.makeLauncher(untyped.Child(made.Object, "spec", "template"), role)
		return made
	})
}

func (j mpiJob) makeLauncher(template map[string]any, role replicaSpec) {
	spec := j.makeMember(template, "launcher", "-launcher", role.restartPolicyOr(corev1.RestartPolicyOnFailure))
	if j.RunLauncherAsWorker {
		templated.Label(template, labelPrefix+"replica-index", "0")
	}
	hosts := &corev1.ConfigMapVolumeSource{Items: []corev1.KeyToPath{
		{Key: "hostfile", Path: "hostfile", Mode: new(int32(0o444))}, {Key: "discover_hosts.sh", Path: "discover_hosts.sh", Mode: new(int32(0o555))},
	}}
	hosts.Name = j.GetName() + "-config"
	mount(spec, corev1.Volume{Name: configVolume, VolumeSource: corev1.VolumeSource{ConfigMap: hosts}}, configFolder)
}

func (j mpiJob) makeWorker(pod map[string]any, role replicaSpec) {
	spec := j.makeMember(pod, "worker", "-worker-0", role.restartPolicyOr(corev1.RestartPolicyNever))
	index := "0"
	if j.RunLauncherAsWorker {
		index = "1"
	}
	templated.Label(pod, labelPrefix+"replica-index", index)
	dns := untyped.Child(spec, "dnsConfig")
	dns["searches"] = append(fieldpath.At[[]any](dns, "searches"), fmt.Sprintf("%s.%s.svc.cluster.local", j.GetName(), j.GetNamespace()))
	if main := templated.Container(spec, 0); len(fieldpath.At[[]any](main, "command"))+len(fieldpath.At[[]any](main, "args")) == 0 {
		main["command"] = []any{"/usr/sbin/sshd", "-De"}
	}
}

// makeMember gives a pod of either role its name on the network and its keys. It returns the pod's spec.
func (j mpiJob) makeMember(pod map[string]any, role, suffix, restartPolicy string) map[string]any {
	templated.Label(pod, labelPrefix+"operator-name", "mpi-operator", labelPrefix+"job-name", j.GetName(), labelPrefix+"job-role", role)
	spec := untyped.Child(pod, "spec")
	spec["hostname"], spec["subdomain"], spec["restartPolicy"] = j.GetName()+suffix, j.GetName(), restartPolicy
	if spec["hostNetwork"] == true {
		spec["dnsPolicy"] = string(corev1.DNSClusterFirstWithHostNet)
	}
	keys := &corev1.SecretVolumeSource{SecretName: j.GetName() + "-ssh", Items: []corev1.KeyToPath{
		{Key: corev1.SSHAuthPrivateKey, Path: "id_rsa"}, {Key: "ssh-publickey", Path: "id_rsa.pub"}, {Key: "ssh-publickey", Path: "authorized_keys"},
	}}
	if j.sshFolder() == rootSSHPath {
		keys.DefaultMode = new(int32(0o600))
	}
	mount(spec, corev1.Volume{Name: sshVolume, VolumeSource: corev1.VolumeSource{Secret: keys}}, j.sshFolder())
	return spec
}

func (j mpiJob) sshFolder() string { return cmp.Or(j.SSHAuthMountPath, rootSSHPath) }

// mount takes the place of a volume or a mount that is in the way, which has a finding of its own.
func mount(podSpec map[string]any, volume corev1.Volume, folder string) {
	untyped.Upsert(podSpec, "volumes", "name", untyped.From(&volume))
	untyped.Upsert(templated.Container(podSpec, 0), "volumeMounts", "mountPath", untyped.From(&corev1.VolumeMount{Name: volume.Name, MountPath: folder}))
}
