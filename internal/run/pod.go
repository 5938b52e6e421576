package run

import (
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
)

// Pod is the pod template of one replicated job, as the runtime patches and
// the trainer's settings leave it.
type Pod struct {
	Job string
	// Trains says that the job has one pod for each of the trainer's nodes.
	Trains bool
	// Template is the whole template, and Spec a typed view of its spec.
	Template map[string]any
	Spec     corev1.PodSpec

	layers       []layer
	trainJobPath *field.Path
}

var podOfJob = []string{"template", "spec", "template"}

func (r *Run) buildPod(index int, job object) (*Pod, error) {
	typed := r.spec.Template.Spec.ReplicatedJobs[index]
	isTrainer := typed.Template.Labels[labelAncestor] == ancestorTrainer
	mpi := r.policy().MPI
	launcherIsNode := mpi != nil && mpi.RunLauncherAsNode
	p := &Pod{trainJobPath: r.Path, Job: typed.Name, Trains: isTrainer || mpi != nil && typed.Name == node}

	base := layer{template: fieldpath.At[object](job, podOfJob...)}
	if r.Runtime.Path != nil {
		base.path = r.jobsPath().Index(index).Child("template", "spec", "template").String()
	}
	p.layers = []layer{base}
	p.Template = object{}
	maps.Copy(p.Template, runtime.DeepCopyJSON(base.template))
	for i, patch := range fieldpath.At[[]any](r.Spec, "runtimePatches") {
		fields, _ := patch.(object)
		for j, patched := range fieldpath.At[[]any](fields, "trainingRuntimeSpec", "template", "spec", "replicatedJobs") {
			if fields, _ := patched.(object); fields["name"] == p.Job {
				path := r.patchedJobPath(i, j).Child("template", "spec", "template")
				template := fieldpath.At[object](fields, podOfJob...)
				if err := r.work.addMerge(p.Template, template); err != nil {
					return nil, err
				}
				if err := p.merge(layer{template: template, path: path.String()}); err != nil {
					return nil, err
				}
			}
		}
	}
	if isTrainer || launcherIsNode && p.Job == node {
		p.applyTrainer(fieldpath.At[object](r.Spec, "trainer"), isTrainer)
	}
	r.addInjectedVolumes(p)
	if err := r.work.addPod(p.Template); err != nil {
		return nil, err
	}
	return p, decode(fieldpath.At[object](p.Template, "spec"), &p.Spec)
}

// merge leaves out containers that the runtime does not have. Trainer admits
// them, so they get a warning and not the denial of a container with no image.
func (p *Pod) merge(l layer) (err error) {
	defer func() {
		if recover() != nil { // the library trusts the types of merge keys
			err = errUnmergeable
		}
	}()
	if l.template == nil {
		return nil
	}
	patch := runtime.DeepCopyJSON(l.template)
	spec := fieldpath.At[object](patch, "spec")
	for _, list := range []string{"containers", "initContainers"} {
		if items, ok := spec[list].([]any); ok {
			spec[list] = slices.DeleteFunc(items, func(item any) bool { return p.container(list, nameOf(item)) == nil })
		}
	}
	p.Template, err = strategicpatch.StrategicMergeMapPatch(p.Template, patch, corev1.PodTemplateSpec{})
	if err != nil {
		return errUnmergeable
	}
	p.layers = append(p.layers, l)
	return nil
}

var errUnmergeable = errors.New("a runtime patch cannot be merged into the runtime")

func (p *Pod) container(list, name string) object {
	items := fieldpath.At[[]any](p.Template, "spec", list)
	if i := slices.IndexFunc(items, func(item any) bool { return nameOf(item) == name }); i >= 0 {
		fields, _ := items[i].(object)
		return fields
	}
	return nil
}

// applyTrainer gives the trainer's settings to the node container. Only the
// job that is marked as the trainer gets the image and the command.
func (p *Pod) applyTrainer(settings object, isTrainer bool) {
	container := p.container("containers", node)
	if container == nil || settings == nil {
		return
	}
	settings = runtime.DeepCopyJSON(settings)
	applied := object{"name": node, "env": settings["env"], "resources": settings["resourcesPerNode"]}
	for _, key := range []string{"image", "command", "args"} {
		if isTrainer && settings[key] != nil {
			container[key], applied[key] = settings[key], settings[key]
		}
	}
	if env := fieldpath.At[[]any](settings, "env"); env != nil {
		replaced := map[string]bool{}
		for _, variable := range env {
			replaced[nameOf(variable)] = true
		}
		container["env"] = append(slices.DeleteFunc(fieldpath.At[[]any](container, "env"), func(v any) bool { return replaced[nameOf(v)] }), env...)
	}
	if resources := fieldpath.At[object](settings, "resourcesPerNode"); resources != nil {
		container["resources"] = mergeResources(fieldpath.At[object](container, "resources"), resources)
	}
	p.layers = append(p.layers, layer{template: object{"spec": object{"containers": []any{applied}}}, isTrainer: true})
}

// mergeResources lets the trainer decide both the request and the limit of each
// resource that it names. Trainer's releases differ here: some replace all the
// runtime's resources, and later ones merge them.
func mergeResources(base, override object) object {
	merged := object{"limits": object{}, "requests": object{}}
	for list, amounts := range merged {
		maps.Copy(amounts.(object), fieldpath.At[object](base, list))
		maps.DeleteFunc(amounts.(object), func(name string, _ any) bool {
			return fieldpath.At[any](override, "limits", name) != nil || fieldpath.At[any](override, "requests", name) != nil
		})
		maps.Copy(amounts.(object), fieldpath.At[object](override, list))
	}
	for _, source := range []object{base, override} {
		if source["claims"] != nil {
			merged["claims"] = source["claims"]
		}
	}
	return merged
}

// addInjectedVolumes stands in for the volumes that JobSet and Trainer's
// plugins add later, so that a mount of one is not taken for a fault.
func (r *Run) addInjectedVolumes(p *Pod) {
	claims := map[string]bool{}
	for _, policy := range fieldpath.At[[]any](r.runtimeObject, "spec", "template", "spec", "volumeClaimPolicies") {
		fields, _ := policy.(object)
		for _, template := range fieldpath.At[[]any](fields, "templates") {
			fields, _ := template.(object)
			claims[fieldpath.At[string](fields, "metadata", "name")] = true
		}
	}
	spec := fieldpath.At[object](p.Template, "spec")
	declared := map[string]bool{}
	for _, volume := range fieldpath.At[[]any](spec, "volumes") {
		declared[nameOf(volume)] = true
	}
	for _, container := range slices.Concat(fieldpath.At[[]any](spec, "initContainers"), fieldpath.At[[]any](spec, "containers")) {
		fields, _ := container.(object)
		for _, mount := range fieldpath.At[[]any](fields, "volumeMounts") {
			name := nameOf(mount)
			injected := claims[name] || r.policy().Flux != nil || r.policy().MPI != nil && strings.HasPrefix(name, "mpi-")
			if injected && !declared[name] {
				declared[name] = true
				spec["volumes"] = append(fieldpath.At[[]any](spec, "volumes"), object{"name": name, "emptyDir": object{}})
			}
		}
	}
}

func nameOf(item any) string {
	fields, _ := item.(object)
	return fieldpath.At[string](fields, "name")
}
