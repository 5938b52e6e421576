package adapters_test

import (
	"context"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gantry-admission/gantry/internal/adapters/templated"
	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// sweepSpec is that of the example in CONTRIBUTING.md: a kind whose controller makes spec.replicas pods of spec.template.
type sweepSpec struct {
	Replicas int                    `json:"replicas"`
	Template corev1.PodTemplateSpec `json:"template" schema:"required"`
}

var sweeps = templated.New(templated.Layout{
	Templates: []fieldpath.Pattern{"spec.template"}, Counts: []fieldpath.Pattern{"spec.replicas"},
}, expandSweep)

func expandSweep(_ context.Context, _ cluster.View, o *templated.Object, spec *sweepSpec) workload.Expansion {
	pods := o.PodSet("role", "worker", templated.Spec.Child("template"), spec.Template.Spec, spec.Replicas)
	w := o.NewWorkload(o.PodStep(pods, o.GetName()+"-0", nil, nil))
	w.Sizes = []workload.Size{workload.Gang(templated.Spec.Child("replicas"), "replicas", spec.Replicas, pods)}
	return templated.Workloads(w)
}

func TestAnAdapterAndARowGiveAKindTheWholePrediction(t *testing.T) {
	const container = "spec.template.spec.containers[0]"
	nodes, err := cluster.ReadNodes("-", strings.NewReader("{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {nvidia.com/gpu: 8}}}"))
	NoError(t, err)
	files := &cluster.Files{}
	files.Hold(&unstructured.Unstructured{Object: Object(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 3}}}")})
	files.Hold(&unstructured.Unstructured{Object: Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: baseline}}}")})

	row := engine.KindInfo{GroupVersionKind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Job"}, Adapter: sweeps}
	e := offline.Engine(t, cluster.NewOffline(nodes, files), offline.OnlyNVIDIA)
	e.Kinds = map[schema.GroupVersionKind]engine.KindInfo{row.GroupVersionKind: row}

	for edit, want := range map[string][]string{
		"spec.replicas: 3":                                 nil,
		container + ".image: busybox:1":                    {"image.registry " + container + ".image"},
		"spec.template.spec.hostNetwork: true":             {"preflight.admission spec.template.spec"},
		"spec.replicas: 4":                                 {"fit.quota spec.replicas"},
		container + ".resources.limits[nvidia.com/gpu]: 9": {"fit.gpus " + container + ".resources.limits[nvidia.com/gpu]"},
	} {
		job := Object(t, `{apiVersion: example.com/v1, kind: Job, metadata: {name: train},
  spec: {replicas: 1, template: {spec: {containers: [{name: main, image: "nvcr.io/nvidia/pytorch:25.06", resources: {limits: {nvidia.com/gpu: 1}}}]}}}}`, edit)
		Equal(t, edit, want, offline.Validate(t, e, workload.Request{Object: job}))
	}
}
