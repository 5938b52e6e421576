package workloadrun

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/api/nvcre"
	"github.com/gantry-admission/gantry/internal/api/trainer"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// draft is the Workflow of a run. It shares the run's own parts, and changes none of them.
type draft struct {
	*subject
	// assumes says that it has the defaults and the built-in overrides of the known release.
	// Otherwise it asks for no more than any release would.
	assumes bool

	workflowSpec map[string]any
	workers      pod
	// requested are the extended resources that the controller gives the workers.
	requested map[string]int64
	places    places
}

var (
	orchestrationPath = specPath.Child("orchestration")
	jobPath           = specPath.Child("jobTemplate", "spec")
	dependenciesPath  = specPath.Child("dependencies")
)

func (s *subject) draft(assumes bool) *draft {
	d := &draft{subject: s, assumes: assumes, workflowSpec: map[string]any{}, requested: map[string]int64{}, places: places{}}
	d.places.made(parent.NamePath, parent.NamePath)
	d.copyField(d.workflowSpec, specPath, "gangScheduler")
	d.copyField(d.workflowSpec, specPath, "overrides")
	d.addOrchestration()
	d.addJob()
	d.addThresholds()
	d.addRuntime()
	d.addConfig()
	d.addCheckpoint()
	d.addPlatform()
	return d
}

func (d *draft) manifest() map[string]any {
	return map[string]any{
		"apiVersion": nvcre.APIVersion, "kind": nvcre.WorkflowKind.Kind, "metadata": map[string]any{"namespace": d.Namespace, "name": d.Name},
		"spec": d.workflowSpec,
	}
}

// copyField puts a field of the run's spec in an object of the Workflow, under the same name.
func (d *draft) copyField(into map[string]any, intoPath *field.Path, name string) {
	if value := d.Written[name]; value != nil {
		into[name] = value
	}
	d.places.copied(intoPath.Child(name), specPath.Child(name))
}

func (d *draft) addOrchestration() {
	settings := d.spec.Orchestration
	timeout, err := time.ParseDuration(settings.TimeoutPerJob)
	if err != nil {
		timeout = 24 * time.Hour
	}
	orchestration := map[string]any{
		"iterations": int64(max(1, settings.RepeatCount)),
		"execution":  map[string]any{"maxConcurrent": int64(max(0, settings.MaxConcurrent)), "timeoutPerJob": timeout.String()},
	}
	if settings.Placement != "" {
		orchestration["placement"] = string(settings.Placement)
	}
	d.copyField(orchestration, orchestrationPath, "target")
	d.workflowSpec["orchestration"] = orchestration
	d.places.made(orchestrationPath, orchestrationPath)
	d.places.made(orchestrationPath.Child("placement"), orchestrationPath.Child("placement"))
}

// nodesPerJob is at least 1, since the CRD speaks of a number that is missing.
func (s *subject) nodesPerJob() int64 {
	if s.spec.Orchestration.TestScale == nvcre.IntraNode {
		return 1
	}
	return int64(max(1, s.spec.NumNodes))
}

func (s *subject) processesPerNode() int64 { return max(1, s.GPUsPerNode(s.spec.GPUsPerNode)) }

func (d *draft) addJob() {
	job := untyped.Child(d.workflowSpec, "jobTemplate", "spec")
	job["workload"] = map[string]any{"trainJob": d.trainJob()}
	for _, name := range []string{"goodputMeasurement", "bandwidthMeasurement", "workloadMetadata"} {
		d.copyField(job, jobPath, name)
	}
	if gang := d.spec.GangScheduler; gang != nil {
		key, _ := gang.QueueLabel()
		if fieldpath.At[any](d.Written, "workloadMetadata", "labels", key) == nil {
			d.places.made(jobPath.Child("workloadMetadata", "labels").Key(key), specPath.Child("gangScheduler", "queue"))
		}
	}
}

func (d *draft) trainJob() map[string]any {
	command, args, programPath := d.commandLine()
	settings := map[string]any{"command": list(command), "args": list(args), "numNodes": d.nodesPerJob(), "numProcPerNode": d.processesPerNode()}
	settingsPath := nvcre.TrainJobPath.Child("trainer")
	d.copyField(settings, settingsPath, "image")
	d.places.made(settingsPath.Child("command"), programPath)
	d.places.made(settingsPath.Child("args"), programPath)
	d.places.made(settingsPath.Child("numNodes"), specPath.Child("numNodes"))
	d.places.made(settingsPath.Child("numProcPerNode"), specPath.Child("gpusPerNode"))

	trainJob := map[string]any{"runtimeRef": map[string]any{"apiGroup": trainer.Group, "kind": trainer.KindRuntime, "name": d.runtimeName()}, "trainer": settings}
	if d.isMPI() || len(d.spec.ImagePullSecrets) > 0 {
		trainJob["runtimePatches"] = []any{d.runtimePatch()}
	}
	return trainJob
}

// runtimePatch names each job, which is what makes the controller steer it to the target.
func (d *draft) runtimePatch() map[string]any {
	var jobs []any
	for i, name := range d.jobNames() {
		job := map[string]any{"name": name}
		jobPath := nvcre.TrainJobPath.Child("runtimePatches").Index(0).Child("trainingRuntimeSpec", "template", "spec", "replicatedJobs").Index(i)
		podPath := jobPath.Child("template", "spec", "template", "spec")
		d.places.made(jobPath, parent.TargetPath)
		if len(d.spec.ImagePullSecrets) > 0 {
			d.copyField(untyped.Child(job, "template", "spec", "template", "spec"), podPath, "imagePullSecrets")
		}
		jobs = append(jobs, job)
	}
	return map[string]any{"manager": nvcre.Group + "/controller", "trainingRuntimeSpec": map[string]any{"template": map[string]any{"spec": map[string]any{"replicatedJobs": jobs}}}}
}

func (d *draft) addThresholds() {
	if len(d.spec.Thresholds) == 0 {
		return
	}
	performance := untyped.Child(d.workflowSpec, "validation", "performance")
	performance["enabled"] = true
	d.copyField(untyped.Child(performance, "thresholds"), specPath.Child("validation", "performance", "thresholds"), "thresholds")
}

// addDependency returns its place in the Workflow.
func (d *draft) addDependency(apiVersion, kind, name string, dependency map[string]any, from place) *field.Path {
	dependencies := fieldpath.At[[]any](d.workflowSpec, "dependencies")
	path := dependenciesPath.Index(len(dependencies))
	dependency["apiVersion"], dependency["kind"] = apiVersion, kind
	untyped.Child(dependency, "metadata")["name"] = name
	untyped.Child(dependency, "metadata", "labels")["app"] = d.Name
	d.workflowSpec["dependencies"] = append(dependencies, dependency)
	d.places.set(path, from)
	d.places.made(path.Child("metadata"), parent.NamePath)
	return path
}

func (d *draft) addConfig() {
	if !d.hasInlineConfig() {
		return
	}
	from := specPath.Child("config", "inline")
	path := d.addDependency("v1", "ConfigMap", d.configMapName(), map[string]any{"data": fieldpath.At[any](d.Written, "config", "inline")}, place{path: from})
	d.places.copied(path.Child("data"), from)
}

func (s *subject) configMapName() string {
	return cmp.Or(fieldpath.At[string](s.Written, "config", "configMapRef", "name"), s.Name+"-config")
}

func (d *draft) addCheckpoint() {
	checkpoint, from := d.spec.Checkpoint, specPath.Child("checkpoint")
	if checkpoint == nil {
		return
	}
	claim := map[string]any{"accessModes": []any{"ReadWriteMany"}, "resources": map[string]any{"requests": map[string]any{"storage": string(checkpoint.StorageSize)}}}
	if checkpoint.StorageClassName != nil {
		claim["storageClassName"] = *checkpoint.StorageClassName
	}
	path := d.addDependency("v1", "PersistentVolumeClaim", d.checkpointClaim(), map[string]any{"spec": claim}, place{path: from})
	d.places.made(path.Child("spec", "storageClassName"), from.Child("storageClassName"))
	d.places.made(path.Child("spec", "resources"), from.Child("storageSize"))

	untyped.Child(d.workflowSpec, "jobTemplate", "spec")["checkpoint"] = map[string]any{"pvcName": d.checkpointClaim(), "maxRestarts": int64(checkpoint.MaxRestarts)}
	d.places.made(jobPath.Child("checkpoint"), from)
}

func list(texts []string) []any {
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}
