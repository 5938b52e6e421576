package certification_test

import (
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

func TestCategories(t *testing.T) {
	const again = "spec.categories[1]: {domain: communication, variant: nccl-all-reduce}"
	nodes, err := cluster.ReadNodes("-", strings.NewReader(`{apiVersion: v1, kind: Node, status: {allocatable: {nvidia.com/gpu: 8}},
  metadata: {name: a, labels: {nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100}}}`))
	NoError(t, err)
	e := offline.Engine(t, cluster.NewOffline(nodes, &cluster.Files{}), "")
	for name, c := range map[string]struct{ edits, want []string }{
		"one of the catalog":          {},
		"a slip in its variant":       {edits: []string{"spec.categories[0].variant: nccl-allreduce"}, want: []string{"run.catalog spec.categories[0].variant (advisory)"}},
		"a variant of another domain": {edits: []string{"spec.categories[0].domain: training"}, want: []string{"run.catalog spec.categories[0].domain (advisory)"}},
		"two with one Workflow":       {edits: []string{again}, want: []string{"run.catalog spec.categories[1] (advisory)"}},
		"two whose names differ":      {edits: []string{again, "spec.categories[1].options.nodesPerJob: 1"}},
		"too many GPUs, which both inherit": {
			edits: []string{again, "spec.categories[1].options.nodesPerJob: 1", "spec.gpusPerNode: 9"}, want: []string{"fit.gpus spec.gpusPerNode"},
		},
		"too many GPUs for one": {edits: []string{"spec.categories[0].options.gpusPerNode: 9"}, want: []string{"fit.gpus spec.categories[0].options.gpusPerNode"}},
		"more than the CRD takes": {
			edits: []string{"spec.categories: [" + strings.Repeat("{}, ", 65) + "]"}, want: []string{"request.limit spec.categories"},
		},
	} {
		Equal(t, name, c.want, offline.Validate(t, e, workload.Request{Object: Certification(t, c.edits...)}))
	}
}
