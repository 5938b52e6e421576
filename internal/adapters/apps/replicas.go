package apps

import (
	"encoding/hex"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
)

// What a Deployment and a StatefulSet have in common.

var (
	templatePath = templated.Spec.Child("template")
	replicasPath = templated.Spec.Child("replicas")
)

// revisionLength is the usual one of the hash by which a controller tells its templates apart.
const revisionLength = 10

// Revision stands for that hash.
func Revision(template map[string]any) string {
	return hex.EncodeToString([]byte(untyped.Digest(template)))[:revisionLength]
}

// describeReplicas is for a workload of one pod set, of which one pod is of use.
func describeReplicas(o *templated.Object, w *workload.Workload) {
	pods := w.PodSets[0]
	size := workload.Gang(replicasPath, "replicas", pods.Parallelism, pods)
	size.Least = min(size.Value, 1)
	if pods.PodsPerTurn > 0 {
		size.LeastInKueue = size.Least
	}
	w.Sizes = []workload.Size{size}
	if o.Request.IsUpdate() {
		w.OwnPods = templated.SelectorOf(o.Object)
	}
}

// checkReplicas reports what the API server refuses in both kinds.
func checkReplicas(o *templated.Object, replicas *int32, template corev1.PodTemplateSpec) {
	o.RefuseNegative(replicasPath, replicas)
	switch selector := templated.SelectorOf(o.Object); {
	case o.Request.IsAdmitted():
	case selector == nil:
		o.Refuse(templated.Spec.Child("selector"), "is missing or malformed; give it matchLabels with the labels of the template")
	case !selector.Matches(labels.Set(template.Labels)):
		o.Refuse(templatePath.Child("metadata", "labels"), "do not match the selector %s; give both the same labels", finding.Quote(selector.String()))
	}
	if policy := template.Spec.RestartPolicy; policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure {
		o.Refuse(templatePath.Child("spec", "restartPolicy"), `can only be "Always" in a %s; remove it, or use a Job`, o.GetKind())
	}
}
