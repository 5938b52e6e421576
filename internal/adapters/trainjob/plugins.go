package trainjob

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gantry-admission/gantry/internal/adapters/batch"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// applyPlugins makes the changes of Trainer's plugins, in their order. It follows
// 2.3. Of JAX, XGBoost and TorchTune it leaves out the variables and the command.
func (r *Run) applyPlugins(p *Pod, all []*Pod) {
	policy := r.policy()
	p.warnOfUnnamedPorts()
	switch {
	case policy.Torch != nil:
		r.applyTrainer(p)
		r.applyTorch(p, all)
	case policy.MPI != nil:
		r.applyMPI(p)
		r.applyTrainer(p)
	default:
		r.applyTrainer(p)
	}
	if policy.Flux != nil {
		p.standInForFluxVolumes(batch.ClaimedVolumes(r.jobSetSpec()))
	}
	r.applyInitializer(p, "dataset", datasetJob)
	r.applyInitializer(p, "model", modelJob)

	if r.podGroup("coscheduling") {
		untyped.Child(p.Template, "metadata", "labels")["scheduling.x-k8s.io/pod-group"] = r.Name
	}
	if r.podGroup("volcano") {
		untyped.Child(p.Template, "metadata", "annotations")["scheduling.k8s.io/group-name"] = r.Name
	}
}

func (r *Run) podGroup(scheduler string) bool {
	return fieldpath.At[any](r.runtimeObject, "spec", "podGroupPolicy", scheduler) != nil
}

// applyTrainer gives the trainer's settings to the node container. Only the
// job that is marked as the trainer gets the image and the command.
func (r *Run) applyTrainer(p *Pod) {
	isTrainer := p.ancestor == ancestorTrainer
	container := p.container("containers", node)
	settings := fieldpath.At[map[string]any](r.Spec, "trainer")
	if container == nil || settings == nil || !isTrainer && (!r.launcherIsNode() || p.Job != node) {
		return
	}
	settings = runtime.DeepCopyJSON(settings)
	applied := map[string]any{"name": node, "env": settings["env"]}
	for _, key := range []string{"image", "command", "args"} {
		if isTrainer && settings[key] != nil {
			container[key], applied[key] = settings[key], settings[key]
		}
	}
	untyped.Upsert(container, "env", "name", untyped.ObjectsAt(settings, "env")...)
	if resources := fieldpath.At[map[string]any](settings, "resourcesPerNode"); resources != nil && r.spec.MLPolicy != nil {
		r.applyResources(p, container, resources)
		applied["resources"] = resources
	}
	p.addSettingsLayer(applied, r.Path.Child("trainer"))
}

func (r *Run) applyInitializer(p *Pod, name, job string) {
	container := p.container("containers", job)
	settings := fieldpath.At[map[string]any](r.Spec, "initializer", name)
	if p.ancestor != job || container == nil || settings == nil {
		return
	}
	settings = runtime.DeepCopyJSON(settings)
	applied := map[string]any{"name": job, "env": settings["env"]}
	if uri := settings["storageUri"]; uri != nil {
		untyped.Upsert(container, "env", "name", map[string]any{"name": "STORAGE_URI", "value": uri})
	}
	untyped.Upsert(container, "env", "name", untyped.ObjectsAt(settings, "env")...)
	if secret := settings["secretRef"]; secret != nil {
		source := map[string]any{"secretRef": secret}
		container["envFrom"] = append(fieldpath.At[[]any](container, "envFrom"), source)
		applied["envFrom"] = []any{source}
	}
	p.addSettingsLayer(applied, r.Path.Child("initializer", name))
}

// standInForFluxVolumes declares each volume that is mounted, since Flux's plugin adds its own later.
func (p *Pod) standInForFluxVolumes(addedByJobSet sets.Set[string]) {
	spec := fieldpath.At[map[string]any](p.Template, "spec")
	missing := untyped.MountedVolumes(spec).Difference(addedByJobSet)
	for _, volume := range untyped.ObjectsAt(spec, "volumes") {
		missing.Delete(untyped.NameOf(volume))
	}
	for _, name := range sets.List(missing) {
		spec["volumes"] = append(fieldpath.At[[]any](spec, "volumes"), map[string]any{"name": name, "emptyDir": map[string]any{}})
	}
}

// resourcesPerNode returns what Trainer counts processes by: the trainer's resources, or else the runtime's.
func (r *Run) resourcesPerNode() corev1.ResourceRequirements {
	if resources := r.settings().ResourcesPerNode; resources != nil {
		return *resources
	}
	for _, job := range r.spec.Template.Spec.ReplicatedJobs {
		container := findContainer(job.Template.Spec.Template.Spec.Containers, node)
		if container != nil && (job.Name == node || job.Template.Labels[labelAncestor] == ancestorTrainer) {
			return container.Resources
		}
	}
	return corev1.ResourceRequirements{}
}

// gpusIn takes any resource with "gpu" in its name for one, as Trainer does.
func gpusIn(resources corev1.ResourceRequirements) int64 {
	for _, amounts := range []corev1.ResourceList{resources.Requests, resources.Limits} {
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			if amount := amounts[name]; strings.Contains(strings.ToLower(string(name)), "gpu") && !amount.IsZero() {
				return amount.Value()
			}
		}
	}
	return 0
}
