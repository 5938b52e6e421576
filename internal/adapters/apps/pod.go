package apps

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/workload"
)

// Pods is the adapter of a Pod, which is its own template.
var Pods = templated.New(templated.Layout{
	Templates:    []fieldpath.Pattern{""},
	Adjustments:  []fieldpath.Pattern{"spec.schedulingGates", "spec.activeDeadlineSeconds", "spec.terminationGracePeriodSeconds"},
	Integrations: []string{"pod"}, IsBuiltIn: true, HasEnded: podHasEnded,
}, expandPod)

func podHasEnded(req workload.Request) bool {
	phase := corev1.PodPhase(fieldpath.At[string](req.Object, "status", "phase"))
	return req.IsStored() && (phase == corev1.PodSucceeded || phase == corev1.PodFailed)
}

func expandPod(_ context.Context, _ cluster.View, o *templated.Object, spec *corev1.PodSpec) workload.Expansion {
	step := o.PodStep(o.PodSet(o.GetKind(), o.GetName(), nil, *spec, 1), o.GetName(), nil, func(pod *unstructured.Unstructured) {
		pod.SetOwnerReferences(o.GetOwnerReferences())
	})
	step.IsAdmitted = o.Request.IsAdmitted()
	w := o.NewWorkload(step)
	w.IsBound = w.IsStored && spec.NodeName != ""
	return templated.Workloads(w)
}
