package admit

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/hardware"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// Additions are what a snapshot has seen admission add to a pod of one namespace.
type Additions struct {
	ToleratesExtendedResources bool                `json:"toleratesExtendedResources,omitempty"`
	Tolerations                []corev1.Toleration `json:"tolerations,omitempty"`
	NodeSelector               map[string]string   `json:"nodeSelector,omitempty"`
	InitContainers             []corev1.Container  `json:"initContainers,omitempty"`
	Containers                 []corev1.Container  `json:"containers,omitempty"`
	// MayDiffer says that a webhook or a policy may add something else to another pod.
	MayDiffer bool `json:"mayDiffer,omitempty"`
}

// additionsKind is served by no cluster. A snapshot has one object of it for each namespace, by that name.
var additionsKind = schema.FromAPIVersionAndKind(cluster.SnapshotAPIVersion, "PodAdmission")

// AsObject returns the item of a snapshot.
func (a Additions) AsObject(namespace string) map[string]any {
	return map[string]any{"apiVersion": cluster.SnapshotAPIVersion, "kind": additionsKind.Kind, "metadata": map[string]any{"name": namespace}, "spec": untyped.From(&a)}
}

// applyAdditions does nothing without a snapshot.
func (c *checker) applyAdditions(pod *workload.AdmittedPodSet) {
	var recorded struct {
		Spec Additions `json:"spec"`
	}
	if c.api.IsRemote() || cluster.GetInto(c.ctx, c.api, additionsKind.GroupKind(), "", c.Namespace, &recorded) != nil {
		return
	}
	added, spec := recorded.Spec, &pod.Pod.Spec
	spec.Tolerations = append(spec.Tolerations, added.Tolerations...)
	if added.ToleratesExtendedResources {
		spec.Tolerations = append(spec.Tolerations, hardware.ExtendedResourceTolerations(hardware.RequestsOf(pod.Pod))...)
	}
	spec.NodeSelector = labels.Merge(added.NodeSelector, spec.NodeSelector)
	spec.InitContainers = slices.Concat(spec.InitContainers, added.InitContainers)
	spec.Containers = slices.Concat(spec.Containers, added.Containers)
	pod.HasAllTolerations = !added.MayDiffer
	if added.MayDiffer {
		c.Add(finding.NotChecked("what the cluster's mutating webhooks and policies do to this pod"))
	}
}
