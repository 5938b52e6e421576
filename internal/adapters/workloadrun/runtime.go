package workloadrun

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/upstream"
)

const (
	worker   = "node" // the job, and the main container of each job
	launcher = "launcher"

	sharedMemoryVolume, sharedMemoryPath = "dshm", "/dev/shm"
	configVolume, configPath             = "config-volume", "/config"
	sshAuthVolume, sshAuthPath           = "mpi-ssh-auth", "/tmp/mpi-ssh-raw"
	sshKeysVolume, sshKeysPath           = "ssh-keys", "/root/.ssh"

	labelAncestor  = trainer.Group + "/trainjob-ancestor-step"
	labelFramework = trainer.Group + "/framework"
)

// pod is the template of one replicated job. The run's own items come first in its lists, so that their indexes stay.
type pod struct {
	job, template, spec, container map[string]any
	// path leads to the template, and containerPath to its main container.
	path, containerPath *field.Path
}

func (s *subject) runtimeName() string { return s.Name + "-runtime" }

func (s *subject) jobNames() []string {
	if s.isMPI() {
		return []string{worker, launcher}
	}
	return []string{worker}
}

func (d *draft) addRuntime() {
	framework, jobSet := "torch", map[string]any{}
	if d.isMPI() {
		framework = "mpi"
	}
	spec := map[string]any{"template": map[string]any{"spec": jobSet}}
	content := map[string]any{"metadata": map[string]any{"labels": map[string]any{labelFramework: framework}}, "spec": spec}
	path := d.addDependency(trainer.APIVersion, trainer.KindRuntime, d.runtimeName(), content, place{path: specPath})
	jobsPath := path.Child("spec", "template", "spec", "replicatedJobs")

	d.workers = d.workerPod(jobsPath.Index(0))
	if !d.isMPI() {
		labels := untyped.Child(d.workers.job, "template", "metadata", "labels")
		labels[labelAncestor], labels["app"] = "trainer", d.Name
		d.workers.spec["securityContext"] = map[string]any{"seccompProfile": map[string]any{"type": "RuntimeDefault"}}
		spec["mlPolicy"] = map[string]any{"numNodes": d.nodesPerJob(), "torch": map[string]any{}}
		jobSet["replicatedJobs"] = []any{d.workers.job}
		return
	}
	d.workers.container["command"] = []any{"/usr/sbin/sshd", "-De"}
	d.workers.joinMPI()
	mpi := map[string]any{"mpiImplementation": "OpenMPI", "numProcPerNode": d.processesPerNode(), "sshAuthMountPath": sshAuthPath}
	spec["mlPolicy"] = map[string]any{"numNodes": int64(1), "mpi": mpi}
	d.places.made(path.Child("spec", "mlPolicy", "mpi", "numProcPerNode"), specPath.Child("gpusPerNode"))
	jobSet["replicatedJobs"] = []any{d.workers.job, d.launcherPod(jobsPath.Index(1)).job}
	jobSet["successPolicy"] = map[string]any{"operator": "All", "targetReplicatedJobs": []any{launcher}}
}

// joinMPI gives a pod the keys that Trainer makes.
func (p pod) joinMPI() {
	p.spec["restartPolicy"] = "OnFailure"
	appendTo(p.container, "volumeMounts", map[string]any{"name": sshAuthVolume, "mountPath": sshAuthPath, "readOnly": true})
}

// newPod has what the workers and the launcher share.
func (d *draft) newPod(name string, jobPath *field.Path) pod {
	p := pod{job: map[string]any{"name": name}, container: map[string]any{"name": worker}, path: jobPath.Child("template", "spec", "template")}
	p.template = untyped.Child(p.job, "template", "spec", "template")
	p.spec = untyped.Child(p.template, "spec")
	p.containerPath = p.path.Child("spec", "containers").Index(0)
	p.spec["containers"] = []any{p.container}
	d.copyField(p.container, p.containerPath, "image")
	d.addEnv(p)
	d.places.set(p.path.Child("spec", "tolerations"), place{
		path: specPath.Child("target", "taintSelectors"), fix: "list the taint here, which selects the nodes that have it and tolerates it, or target other nodes",
	})

	if gang := d.spec.GangScheduler; gang != nil && gang.SchedulerName != "" {
		key, queue := gang.QueueLabel()
		untyped.Child(p.job, "template", "metadata", "labels")[key] = queue
		untyped.Child(p.template, "metadata", "labels")[key] = queue
		p.spec["schedulerName"] = gang.SchedulerName
		d.places.made(jobPath.Child("template", "metadata", "labels").Key(key), specPath.Child("gangScheduler", "queue"))
		d.places.made(p.path.Child("metadata", "labels").Key(key), specPath.Child("gangScheduler", "queue"))
		d.places.made(p.path.Child("spec", "schedulerName"), specPath.Child("gangScheduler", "schedulerName"))
	}
	return p
}

// addEnv keeps the last variable of each name.
func (d *draft) addEnv(p pod) {
	last := map[string]int{}
	for i, variable := range d.spec.Env {
		last[variable.Name] = i
	}
	var env []any
	for i, variable := range fieldpath.At[[]any](d.Written, "env") {
		if last[d.spec.Env[i].Name] == i {
			d.places.copied(p.containerPath.Child("env").Index(len(env)), specPath.Child("env").Index(i))
			env = append(env, variable)
		}
	}
	for _, variable := range upstream.Known().WorkloadRun.Env {
		if _, isSet := last[variable.Name]; !isSet {
			env = append(env, map[string]any{"name": variable.Name, "value": variable.Value})
		}
	}
	p.container["env"] = env
}

func (d *draft) workerPod(jobPath *field.Path) pod {
	p := d.newPod(worker, jobPath)
	d.copyField(p.spec, p.path.Child("spec"), "initContainers")
	d.copyField(p.spec, p.path.Child("spec"), "volumes")
	d.copyField(p.container, p.containerPath, "volumeMounts")
	d.addConfigVolume(p)
	appendTo(p.spec, "volumes", map[string]any{"name": sharedMemoryVolume, "emptyDir": map[string]any{"medium": "Memory"}})
	p.mount(sharedMemoryVolume, sharedMemoryPath)

	p.container["resources"] = map[string]any{}
	if own := fieldpath.At[map[string]any](d.Written, "resources"); own != nil {
		p.container["resources"] = runtime.DeepCopyJSON(own)
	}
	d.places.copied(p.containerPath.Child("resources"), specPath.Child("resources"))

	var networks []string
	for _, attachment := range d.spec.NetworkAttachments {
		networks = append(networks, attachment.Network)
	}
	if networks != nil {
		untyped.Child(p.template, "metadata", "annotations")["k8s.v1.cni.cncf.io/networks"] = strings.Join(networks, ",")
	}
	return p
}

func (d *draft) launcherPod(jobPath *field.Path) pod {
	p := d.newPod(launcher, jobPath)
	untyped.Child(p.job, "template", "metadata", "labels")[labelAncestor] = "trainer"
	if d.spec.GangScheduler == nil || d.spec.GangScheduler.SchedulerName != "kai-scheduler" { // KAI places all pods at once
		p.job["dependsOn"] = []any{map[string]any{"name": worker, "status": "Ready"}}
	}
	d.addConfigVolume(p)
	appendTo(p.spec, "volumes", map[string]any{"name": sshKeysVolume, "emptyDir": map[string]any{}})
	p.joinMPI()
	p.mount(sshKeysVolume, sshKeysPath)

	p.container["resources"] = map[string]any{"limits": map[string]any{"cpu": "2", "memory": "1Gi"}}
	d.places.set(p.containerPath.Child("resources"), place{
		path: specPath.Child("framework", "mpi"), fix: "leave room for the launcher, whose resources only an override can change",
	})

	fixKeys := map[string]any{"name": "fix-ssh-permissions"}
	d.copyField(fixKeys, p.path.Child("spec", "initContainers").Index(0), "image")
	p.spec["initContainers"] = []any{fixKeys}
	return p
}

// addConfigVolume names a ConfigMap even where the run has no files for one, as the controller does.
func (d *draft) addConfigVolume(p pod) {
	if d.spec.Config == nil {
		return
	}
	from := place{path: specPath.Child("config"), fix: "add inline files or a configMapRef, or remove it"}
	if d.spec.Config.ConfigMapRef != nil {
		from = place{path: specPath.Child("config", "configMapRef", "name")}
	}
	d.places.set(p.path.Child("spec", "volumes").Index(len(fieldpath.At[[]any](p.spec, "volumes"))), from)
	appendTo(p.spec, "volumes", map[string]any{"name": configVolume, "configMap": map[string]any{"name": d.configMapName()}})
	p.mount(configVolume, configPath)
}

func (p pod) mount(volume, path string) {
	appendTo(p.container, "volumeMounts", map[string]any{"name": volume, "mountPath": path})
}

// appendTo leaves the list that was there whole, since it may be the run's.
func appendTo(parent map[string]any, key string, items ...any) {
	parent[key] = slices.Concat(fieldpath.At[[]any](parent, key), items)
}
