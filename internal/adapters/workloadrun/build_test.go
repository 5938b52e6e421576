package workloadrun

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/gantry-admission/gantry/internal/adapters/parent"
	"github.com/gantry-admission/gantry/internal/hardware"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/fleet"
)

func workflowOn(t *testing.T, platform, architecture string, run map[string]any) map[string]any {
	node, err := fleet.Profile(platform, architecture)
	NoError(t, err)
	s := &subject{}
	s.Parent, _ = parent.Read(workload.Request{Object: run, Namespace: "team"}, &s.spec)
	s.Nodes = &hardware.Fleet{Selection: fleet.Inventory{Nodes: []*corev1.Node{node}}.Select(fleet.Target{}, "")}
	return s.draft(true).manifest()
}

func TestTheWorkflowIsUpstreamsInAllThatDecidesWhetherItStarts(t *testing.T) {
	golden := Object(t, File(t, Upstream(t, "workflow/generated/workloadrun-mpi/workflow.yaml")[0]))
	built := workflowOn(t, "onprem", "gb200", WorkloadRun(t, "metadata.name: test-mpi-run", "spec.image: nvcr.io/nvidia/pytorch:26.01-py3",
		"spec.target.nodeSelector[nvidia.com/gpu.product]: NVIDIA-GB200-NVL72",
		"spec.framework: {mpi: {mpirunPath: /usr/local/mpi/bin/mpirun, binary: /usr/local/bin/all_reduce_perf_mpi}}"))
	const launcher = "$jobs[1].template.spec.template.spec"
	for _, path := range []string{
		"spec.orchestration.target", "spec.orchestration.iterations", "spec.orchestration.execution.timeoutPerJob",
		"$trainJob.runtimeRef", "$trainJob.runtimePatches", "$trainer.image", "$trainer.command", "$trainer.numNodes", "$trainer.numProcPerNode",
		"spec.dependencies[0].metadata", "spec.dependencies[0].spec.mlPolicy", "spec.dependencies[0].spec.template.spec.successPolicy",
		"$jobs[0].name", "$pod.restartPolicy", "$pod.volumes", "$pod.containers[0].resources.limits",
		"$jobs[1].name", "$jobs[1].dependsOn", "$jobs[1].template.metadata", launcher + ".volumes",
		launcher + ".containers[0].resources", launcher + ".containers[0].volumeMounts", launcher + ".initContainers[0].name", launcher + ".initContainers[0].image",
	} {
		Equal(t, path+" is in upstream's", true, Get(golden, path) != nil)
		Equal(t, path, YAML(t, []any{Get(golden, path)}), YAML(t, []any{Get(built, path)}))
	}
}

func TestWhatEachPlatformAsksOfANode(t *testing.T) {
	for name, c := range map[string]struct{ platform, architecture, edit, want string }{
		"a fixed number of NICs":    {platform: "aws", architecture: "h100", want: `{nvidia.com/gpu: "8", vpc.amazonaws.com/efa: "32"}`},
		"half as many as GPUs":      {platform: "aws", architecture: "rtxpro6000", edit: "spec.gpusPerNode: 3", want: `{nvidia.com/gpu: "3", vpc.amazonaws.com/efa: "2"}`},
		"the architecture's NICs":   {platform: "azure", architecture: "l40", want: `{nvidia.com/gpu: "8", nvidia.com/mlnxnics: "4"}`},
		"the run's own":             {platform: "onprem", architecture: "b200", edit: "spec.nicResourceName: rdma/ib", want: `{nvidia.com/gpu: "8", rdma/ib: "8"}`},
		"none":                      {platform: "azure", architecture: "h100", edit: "spec.mlnxPerNode: 0", want: `{nvidia.com/gpu: "8"}`},
		"claims in the GPUs' place": {platform: "nscale", architecture: "b200", want: "{}"},
	} {
		t.Run(name, func(t *testing.T) {
			run := WorkloadRun(t)
			if c.edit != "" {
				Edit(t, run, c.edit)
			}
			limits, _ := Get(workflowOn(t, c.platform, c.architecture, run), "$pod.containers[0].resources.limits").(map[string]any)
			Equal(t, "limits", Object(t, c.want), limits)
		})
	}
}
