package fit

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/node/devices"
	"github.com/gantry-admission/gantry/internal/run"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func TestATrainJobOnOneNodeOfEightGPUs(t *testing.T) {
	node, err := fleet.Profile("aws", "h100")
	NoError(t, err)
	node.Status.Allocatable = corev1.ResourceList{devices.ResourceGPU: resource.MustParse("8")}
	inventory := fleet.Inventory{Nodes: []*corev1.Node{node}}
	nodes := NewFleet(inventory.SelectAll(""), inventory)

	claim := Object(t, "{kind: ResourceClaimTemplate, metadata: {name: nine}, spec: {spec: {devices: {requests: [{exactly: {deviceClassName: gpu.nvidia.com, count: 9}}]}}}}")
	for name, c := range map[string]struct {
		edit string
		want []string
	}{
		"eight GPUs fit":   {edit: "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8"},
		"nine do not":      {edit: "$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 9", want: []string{"fit.gpus spec.trainer.resourcesPerNode.limits.nvidia.com/gpu"}},
		"nor do two nodes": {edit: "$trainer.numNodes: 2", want: []string{"fit.node-count spec.trainer.numNodes"}},
		"nor a claim of nine": {
			edit: "$pod.resourceClaims: [{name: a, resourceClaimTemplateName: nine}]",
			want: []string{"fit.gpus claim.spec.spec.devices.requests[0]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := Workflow(t, c.edit)
			r := run.New(t.Context(), nil, run.Written{Spec: Get(w, "$trainJob").(object), Path: field.NewPath("spec"), Dependencies: []run.Dependency{
				{Object: Get(w, "spec.dependencies[0]").(object), Path: field.NewPath("runtime")},
				{Object: claim, Path: field.NewPath("claim")},
			}})
			Equal(t, "findings", c.want, Places(nodes.Check(r, r.Pods, NUMA{})))
		})
	}
}
