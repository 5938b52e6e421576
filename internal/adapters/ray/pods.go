package ray

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
)

// These are the pods as KubeRay makes them, but for the commands, variables and probes that it writes, which change with each release.

const (
	metricsPortName = "metrics"
	metricsPort     = 8080
)

func (c rayCluster) makeHead(pod *unstructured.Unstructured) {
	spec := c.makeNode(pod, c.HeadGroupSpec.Group, "head", "headgroup")
	if c.submitter != nil {
		templated.Append(spec, "containers", c.submitter)
		spec["restartPolicy"] = string(corev1.RestartPolicyNever)
	}
	if !c.EnableInTreeAutoscaling {
		return
	}
	spec["serviceAccountName"] = cmp.Or(c.HeadGroupSpec.Template.Spec.ServiceAccountName, c.name)
	templated.Append(spec, "containers", c.autoscaler())
	logs := corev1.Volume{Name: "ray-logs", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}
	mountUnlessTaken(spec, 0, logs, "/tmp/ray")
	mountUnlessTaken(spec, len(untyped.ObjectsAt(spec, "containers"))-1, logs, "/tmp/ray")
}

func (c rayCluster) autoscaler() *corev1.Container {
	options := ptr.Deref(c.AutoscalerOptions, autoscalerOptions{})
	usual := templated.CPUAndMemory("500m", "512Mi")
	return &corev1.Container{
		Name: "autoscaler", Image: cmp.Or(options.Image, c.HeadGroupSpec.main().Image), ImagePullPolicy: cmp.Or(options.ImagePullPolicy, corev1.PullIfNotPresent),
		Resources: ptr.Deref(options.Resources, corev1.ResourceRequirements{Requests: usual, Limits: usual}),
		Env:       options.Env, EnvFrom: options.EnvFrom, VolumeMounts: options.VolumeMounts, SecurityContext: options.SecurityContext,
	}
}

func (c rayCluster) makeWorker(pod *unstructured.Unstructured, group workerGroup) {
	spec := c.makeNode(pod, group.Group, "worker", group.GroupName)
	templated.Label(pod.Object, prefix+"worker-group-replica-index", "0")
	main, small := group.main(), templated.CPUAndMemory("200m", "256Mi")
	templated.Append(spec, "initContainers", &corev1.Container{
		Name: "wait-gcs-ready", Image: main.Image, ImagePullPolicy: main.ImagePullPolicy, SecurityContext: main.SecurityContext,
		Env: main.Env, VolumeMounts: main.VolumeMounts, Resources: corev1.ResourceRequirements{Requests: small, Limits: small},
	})
}

// makeNode gives a pod of either type its labels, its port and its shared memory. It returns the pod's spec.
func (c rayCluster) makeNode(pod *unstructured.Unstructured, group Group, nodeType, groupName string) map[string]any {
	workload.SetOwner(pod, "ray.io/v1", "RayCluster", c.name)
	pod.SetGenerateName(strings.TrimSuffix(pod.GetName(), templated.AnySuffix))
	usual := labels.Set{
		prefix + "is-ray-node": "yes", prefix + "identifier": c.name + "-" + nodeType,
		"app.kubernetes.io/name": "kuberay", "app.kubernetes.io/created-by": "kuberay-operator",
	}
	pod.SetLabels(labels.Merge(labels.Merge(usual, pod.GetLabels()), group.Labels))
	templated.Label(pod.Object, prefix+"cluster", c.name, prefix+"node-type", nodeType, prefix+"group", groupName)

	spec, main := untyped.Child(pod.Object, "spec"), group.main()
	if c.hasAutoscalerV2() {
		spec["restartPolicy"] = string(corev1.RestartPolicyNever)
	}
	if !slices.ContainsFunc(main.Ports, func(port corev1.ContainerPort) bool { return port.Name == metricsPortName }) {
		templated.Append(templated.Container(spec, 0), "ports", &corev1.ContainerPort{Name: metricsPortName, ContainerPort: metricsPort})
	}
	if _, hasOwnStore := group.RayStartParams["plasma-directory"]; !hasOwnStore {
		inMemory := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
		if memory, isSet := workload.FirstOf(main.Resources.Limits, main.Resources.Requests)[corev1.ResourceMemory]; isSet {
			inMemory.SizeLimit = &memory
		}
		mountUnlessTaken(spec, 0, corev1.Volume{Name: "shared-mem", VolumeSource: corev1.VolumeSource{EmptyDir: inMemory}}, "/dev/shm")
	}
	return spec
}

func (c rayCluster) hasAutoscalerV2() bool {
	return c.EnableInTreeAutoscaling && c.AutoscalerOptions != nil && c.AutoscalerOptions.Version == "v2"
}

// main returns the container that runs Ray. It is empty where the template has none.
func (g Group) main() corev1.Container {
	if len(g.Template.Spec.Containers) == 0 {
		return corev1.Container{}
	}
	return g.Template.Spec.Containers[0]
}

// mountUnlessTaken leaves a folder to the user's own mount, and a name to the user's own volume.
func mountUnlessTaken(podSpec map[string]any, containerIndex int, volume corev1.Volume, folder string) {
	container := templated.Container(podSpec, containerIndex)
	if slices.ContainsFunc(untyped.ObjectsAt(container, "volumeMounts"), func(mount map[string]any) bool { return mount["mountPath"] == folder }) {
		return
	}
	if !slices.ContainsFunc(fieldpath.At[[]any](podSpec, "volumes"), func(own any) bool { return untyped.NameOf(own) == volume.Name }) {
		templated.Append(podSpec, "volumes", &volume)
	}
	templated.Append(container, "volumeMounts", &corev1.VolumeMount{Name: volume.Name, MountPath: folder})
}
