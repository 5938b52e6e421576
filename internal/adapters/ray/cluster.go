// Package ray has the adapters of KubeRay's RayCluster, and of the RayJob and the RayService that each make one.
package ray

import (
	"context"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

const (
	prefix = "ray.io/"
	// maxClusterName is KubeRay's limit. The cluster of another kind has a suffix.
	maxClusterName = 53
	clusterSuffix  = "-" + templated.AnySuffix
)

// operators are KubeRay's account in the namespaces where it is usually installed.
var operators = []types.NamespacedName{
	{Namespace: "default", Name: "kuberay-operator"}, {Namespace: "ray-system", Name: "kuberay-operator"}, {Namespace: "kuberay-system", Name: "kuberay-operator"},
}

// Clusters is the adapter of a RayCluster.
var Clusters = templated.New(layoutOf("spec", "raycluster"), expandCluster)

// layoutOf returns that of a kind which has its cluster at some field.
func layoutOf(at fieldpath.Pattern, integration string) templated.Layout {
	groups := at + ".workerGroupSpecs.*."
	return templated.Layout{
		Templates:   []fieldpath.Pattern{at + ".headGroupSpec.template", groups + "template"},
		Counts:      []fieldpath.Pattern{groups + "replicas", groups + "minReplicas", groups + "maxReplicas"},
		Adjustments: []fieldpath.Pattern{groups + "scaleStrategy"},
		Suspend:     "spec.suspend", ManagedBy: "spec.managedBy", OwnController: prefix + "kuberay-operator",
		Integrations: []string{prefix + integration},
		Autoscaled: func(object map[string]any) []fieldpath.Pattern {
			if fieldpath.At[bool](object, (at + ".enableInTreeAutoscaling").Keys()...) {
				return []fieldpath.Pattern{groups + "replicas"}
			}
			return nil
		},
	}
}

// rayCluster is one that is applied, or that KubeRay makes for another kind.
type rayCluster struct {
	*templated.Object
	*clusterSpec
	name string
	path *field.Path
	// submitter, if set, is a further container of the head.
	submitter *corev1.Container
}

func expandCluster(_ context.Context, _ cluster.View, o *templated.Object, spec *clusterSpec) workload.Expansion {
	o.CheckName(maxClusterName, "or KubeRay never acts on it")
	c := rayCluster{Object: o, clusterSpec: spec, name: o.GetName(), path: templated.Spec}
	c.check()
	w := c.workload()
	if o.Request.IsUpdate() {
		w.OwnPods = podsOf(c.name)
	}
	return c.withImages(templated.Workloads(w))
}

func podsOf(clusterName string) labels.Selector {
	return labels.SelectorFromValidatedSet(labels.Set{prefix + "cluster": clusterName})
}

// workload has the pods of the cluster, and then those of further steps.
func (c rayCluster) workload(further ...workload.Step) *workload.Workload {
	head := c.PodSet("group", "head", c.path.Child("headGroupSpec", "template"), c.HeadGroupSpec.Template.Spec, 1)
	steps := []workload.Step{c.PodStep(head, c.name+"-head-"+templated.AnySuffix, operators, c.makeHead)}
	var sizes []workload.Size
	for i, group := range c.WorkerGroupSpecs {
		size := c.sizeOf(group, c.path.Child("workerGroupSpecs").Index(i))
		name := c.name + "-" + strings.ToLower(group.GroupName) + "-worker-" + templated.AnySuffix
		steps = append(steps, c.PodStep(size.PodSets[0], name, operators, func(pod *unstructured.Unstructured) { c.makeWorker(pod, group) }))
		sizes = append(sizes, size)
	}
	w := c.NewWorkload(append(steps, further...)...)
	w.Sizes = templated.LargestFirst(sizes)
	w.Generated = []workload.Name{{Kind: "Service", Name: c.name + "-head-svc"}}
	if c.EnableInTreeAutoscaling && head.Spec.ServiceAccountName == "" {
		w.Generated = append(w.Generated, workload.Name{Kind: "ServiceAccount", Name: c.name})
	}
	return w
}

// sizeOf returns the size of a group, with its pod set. With an autoscaler only the least of each group must start.
func (c rayCluster) sizeOf(group workerGroup, path *field.Path) workload.Size {
	replicas := int(max(0, group.MinReplicas, min(group.Replicas, ptr.Deref(group.MaxReplicas, math.MaxInt32))))
	if group.Suspend {
		replicas = 0
	}
	pods := c.PodSet("group", group.GroupName, path.Child("template"), group.Template.Spec, replicas)
	size := workload.Gang(path.Child("replicas"), "replicas", replicas, pods)
	size.Companion, size.CompanionValue = "minReplicas", int(group.MinReplicas)
	if hosts := int(ptr.Deref(group.NumOfHosts, 1)); hosts > 1 {
		pods.Replicas, pods.Parallelism, size.CountsGroups = replicas, hosts, true
	}
	if c.EnableInTreeAutoscaling {
		size.Least = min(replicas, int(max(0, group.MinReplicas)))
	}
	return size
}

// withImages adds the images that no template has.
func (c rayCluster) withImages(expansion workload.Expansion) workload.Expansion {
	var images []image.Use
	for _, pattern := range []fieldpath.Pattern{"autoscalerOptions.image", "historyServerOptions.collectorOptions.image"} {
		if name := fieldpath.At[string](c.At(c.path), pattern.Keys()...); name != "" {
			images = append(images, image.Use{Image: name, Path: c.path.Child(string(pattern))})
		}
	}
	return workload.Expansion{Images: images, Parts: []workload.Expansion{expansion}}
}
