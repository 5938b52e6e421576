package trainjob

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
)

// A pod is made of the runtime, the runtime patches and the trainer's settings.
// A finding about it has to point at the one that the user must edit.

// layer is one source of a pod template.
type layer struct {
	template map[string]any
	path     *field.Path // in the manifest; nil for a runtime in the cluster
	// isSettings says that the template is one container, made of the trainer's or an initializer's settings.
	isSettings bool
	// isSpec says that the manifest has only the template's spec.
	isSpec bool
}

func (p *Pod) addSettingsLayer(container map[string]any, path *field.Path) {
	p.layers = append(p.layers, layer{template: map[string]any{"spec": map[string]any{"containers": []any{container}}}, path: path, isSettings: true})
}

// settingsFields spells a container's fields as those settings do.
var settingsFields = strings.NewReplacer(".spec.containers[0].resources", ".resourcesPerNode", ".spec.containers[0].envFrom[0]", "", ".spec.containers[0]", "")

// Locate returns the place in the manifest of a field of the pod template, such
// as spec.containers[0].image. For a field of a runtime in the cluster it
// returns the TrainJob's runtimeRef, and false.
func (p *Pod) Locate(podField string) (_ *field.Path, inManifest bool) {
	steps, _ := fieldpath.Follow(p.Template, podField)
	best, bestPath, bestDepth := p.layers[0], "", -1
	for i, l := range p.layers {
		// A later layer wins a tie, unless it only names the container.
		path, depth := l.follow(p.Template, steps)
		setsField := depth > len(containerSteps) || depth == len(steps) && !isContainer(steps)
		if depth >= bestDepth && (i == 0 || setsField) {
			best, bestPath, bestDepth = l, path, depth
		}
	}
	if bestDepth == len(steps) {
		bestPath += strings.TrimPrefix(absentTail(podField, steps), "]")
	}
	switch {
	case best.isSettings:
		return field.NewPath(best.path.String() + settingsFields.Replace(bestPath)), true
	case best.isSpec:
		return field.NewPath(best.path.String() + strings.TrimPrefix(bestPath, ".spec")), true
	case best.path == nil:
		return p.trainJobPath.Child("runtimeRef"), false
	}
	return field.NewPath(best.path.String() + bestPath), true
}

// fieldOf returns a field of one of the pod's containers as a field of the pod.
func (p *Pod) fieldOf(container map[string]any, containerField string) string {
	podField := "spec"
	for _, list := range []string{"initContainers", "containers"} {
		items := fieldpath.At[[]any](p.Template, "spec", list)
		if i := slices.IndexFunc(items, func(item any) bool { return untyped.NameOf(item) == untyped.NameOf(container) }); i >= 0 {
			podField = fmt.Sprintf("spec.%s[%d].%s", list, i, containerField)
		}
	}
	return podField
}

// locateIn returns the place of a field of one of the pod's containers.
func (p *Pod) locateIn(container map[string]any, containerField string) *field.Path {
	path, _ := p.Locate(p.fieldOf(container, containerField))
	return path
}

var podFieldOfJobSet = regexp.MustCompile(`^spec\.replicatedJobs\[(\d+)\]\.template\.spec\.template\.(.+)`)

// locate is the locator of the JobSet.
func (r *Run) locate(jobSetField string) (_ *field.Path, heldBy string) {
	if jobSetField == "metadata.name" {
		return r.NamePath, ""
	}
	if parts := podFieldOfJobSet.FindStringSubmatch(jobSetField); parts != nil {
		if index, _ := strconv.Atoi(parts[1]); index < len(r.Pods) {
			return r.locatePodField(r.Pods[index], parts[2])
		}
	}
	if !r.Runtime.inManifest() {
		heldBy = r.Runtime.name()
	}
	return r.inRuntime(field.NewPath(strings.TrimSuffix("spec.template."+jobSetField, "."))), heldBy
}

func (r *Run) locatePodField(p *Pod, podField string) (_ *field.Path, heldBy string) {
	if podField == p.addedPort {
		podField = "spec.hostNetwork" // which is all that makes it a port of the node
	}
	switch path, inManifest := p.Locate(podField); {
	case inManifest:
		return path, ""
	case podField == "spec.tolerations" && r.Sent == nil:
		return r.Path.Child("runtimePatches"), "" // the requester may not be able to change the runtime
	default:
		return path, r.Runtime.name()
	}
}

var containerSteps = []string{"spec", "containers", "0"}

func isContainer(steps []string) bool {
	return len(steps) <= len(containerSteps) && (len(steps) < 2 || strings.HasSuffix(steps[1], "ontainers"))
}

// absentTail returns the end of a path that the steps did not reach.
func absentTail(path string, steps []string) string {
	for _, step := range steps {
		_, path, _ = strings.Cut(path, step)
	}
	return path
}

// follow takes the steps through the merged template in the layer too, as far
// as it can. It finds list items by name, since merging moves them.
func (l layer) follow(merged any, steps []string) (path string, depth int) {
	var own any = l.template
	for _, step := range steps {
		switch parent := merged.(type) {
		case map[string]any:
			fields, _ := own.(map[string]any)
			merged, own = parent[step], fields[step]
			if own == nil {
				return path, depth
			}
			path += "." + step
		case []any:
			index, _ := strconv.Atoi(step)
			items, _ := own.([]any)
			merged = parent[index]
			i := slices.IndexFunc(items, func(item any) bool { return reflect.DeepEqual(item, merged) })
			if i < 0 && untyped.NameOf(merged) != "" {
				i = slices.IndexFunc(items, func(item any) bool { return untyped.NameOf(item) == untyped.NameOf(merged) })
			}
			if i < 0 {
				return path, depth
			}
			own, path = items[i], fmt.Sprintf("%s[%d]", path, i)
		}
		depth++
	}
	return path, depth
}

// inRuntime returns the place of a runtime's field in the manifest, or of the reference to it.
func (r *Run) inRuntime(runtimeField *field.Path) *field.Path {
	if !r.Runtime.inManifest() {
		return r.Path.Child("runtimeRef")
	}
	return r.Runtime.Path.Child(runtimeField.String())
}

func (r *Run) jobsPath() *field.Path {
	return r.Runtime.Path.Child("spec", "template", "spec", "replicatedJobs")
}

func (r *Run) patchedJobPath(patch, job int) *field.Path {
	return r.Path.Child("runtimePatches").Index(patch).Child("trainingRuntimeSpec", "template", "spec", "replicatedJobs").Index(job)
}
