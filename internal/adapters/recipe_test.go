package adapters_test

import (
	"context"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/image"
	"github.com/gantry-admission/gantry/internal/object/fieldpath"
	"github.com/gantry-admission/gantry/internal/object/untyped"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// podsAdapter is the example of CONTRIBUTING.md: a kind whose controller makes spec.replicas pods of spec.template.
type podsAdapter struct{}

func (podsAdapter) Expand(_ context.Context, _ cluster.View, req workload.Request) (workload.Expansion, error) {
	spec := field.NewPath("spec")
	pods := &workload.PodSet{
		Noun: "role", Name: "worker", Replicas: 1, Parallelism: int(fieldpath.At[int64](req.Object, "spec", "replicas")),
		Template: fieldpath.At[map[string]any](req.Object, "spec", "template"), Locate: workload.At(spec.Child("template")),
	}
	if err := untyped.Convert(fieldpath.At[map[string]any](pods.Template, "spec"), &pods.Spec); err != nil {
		return workload.Found(pods.Refusal("spec", err.Error())), nil
	}
	build := func(*unstructured.Unstructured) *unstructured.Unstructured {
		return workload.FromTemplate(pods.Template, "v1", "Pod", req.Name()+"-0", &unstructured.Unstructured{Object: req.Object})
	}
	w := &workload.Workload{
		Namespace: req.Namespace, Path: spec, Sizes: []workload.Size{{Path: spec.Child("replicas")}}, PodSets: []*workload.PodSet{pods},
		Children: []workload.Step{{Name: "Pod/worker", Path: pods.Locate.Path("spec"), PodSet: pods, Build: build}},
	}
	return workload.Expansion{Workloads: []*workload.Workload{w}, Images: image.Find(pods.Template, spec.Child("template"), "")}, nil
}

func TestAnAdapterAndARowGiveAKindTheWholePrediction(t *testing.T) {
	const container = "spec.template.spec.containers[0]"
	nodes, err := cluster.ReadNodes("-", strings.NewReader("{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {nvidia.com/gpu: 8}}}"))
	NoError(t, err)
	files := &cluster.Files{}
	files.Hold(&unstructured.Unstructured{Object: Object(t, "{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {pods: 3}}}")})
	files.Hold(&unstructured.Unstructured{Object: Object(t, "{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {pod-security.kubernetes.io/enforce: baseline}}}")})

	row := engine.KindInfo{GroupVersionKind: schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Job"}, Adapter: podsAdapter{}}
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
  spec: {replicas: 1, template: {spec: {containers: [{name: main, image: "nvcr.io/nvidia/pytorch:25.06"}]}}}}`, edit)
		Equal(t, edit, want, offline.Validate(t, e, workload.Request{Object: job}))
	}
}
