package adapters_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gantry-admission/gantry/internal/cluster"
	"github.com/gantry-admission/gantry/internal/engine"
	"github.com/gantry-admission/gantry/internal/place"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/testkit/offline"
	"github.com/gantry-admission/gantry/internal/workload"
)

// onFourNodes judges on nodes of 8 GPUs.
func onFourNodes(t *testing.T, policy string) *engine.Engine {
	var text string
	for i := range 4 {
		text += fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: node-%d}, status: {allocatable: {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}}}\n", i)
	}
	nodes, err := cluster.ReadNodes("-", strings.NewReader(text))
	NoError(t, err)
	return offline.Engine(t, cluster.NewOffline(nodes, &cluster.Files{}), policy)
}

func TestTheLeastOfAWorkloadThatIsOfUse(t *testing.T) {
	const ray = "spec.workerGroupSpecs[0]."
	indexed := func(completions int) []string {
		return []string{"spec.completionMode: Indexed", fmt.Sprint("spec.completions: ", completions)}
	}
	for name, c := range map[string]struct {
		kind     string
		edits    []string
		isDenied bool
	}{
		"a plain Job":                     {kind: "Job"},
		"an Indexed one":                  {kind: "Job", edits: indexed(6), isDenied: true},
		"one that works through a list":   {kind: "Job", edits: indexed(60)},
		"an elastic range that is met":    {kind: "PyTorchJob", edits: []string{"spec.pytorchReplicaSpecs.Master: ~", "spec.elasticPolicy: {minReplicas: 4, maxReplicas: 6}"}},
		"one that is not":                 {kind: "PyTorchJob", edits: []string{"spec.pytorchReplicaSpecs.Master: ~", "spec.elasticPolicy: {minReplicas: 5, maxReplicas: 6}"}, isDenied: true},
		"a Ray group that may shrink":     {kind: "RayCluster", edits: []string{"spec.enableInTreeAutoscaling: true", ray + "minReplicas: 1"}},
		"one that may not shrink so much": {kind: "RayCluster", edits: []string{"spec.enableInTreeAutoscaling: true", ray + "minReplicas: 5"}, isDenied: true},
	} {
		shape := ShapeOf(c.kind)
		want := "fit.gpus " + shape.Count
		if !c.isDenied {
			want += " (advisory)"
		}
		Equal(t, name, []string{want}, offline.Validate(t, onFourNodes(t, ""), workload.Request{Object: shape.Workload(t, 6, c.edits...)}))
	}
}

func TestRollouts(t *testing.T) {
	const (
		stuck   = "fit.rollout spec.strategy"
		noSurge = "spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 1}"
		surge   = "spec.strategy.rollingUpdate: {maxSurge: 1, maxUnavailable: 0}"
	)
	for name, c := range map[string]struct {
		kind     string
		replicas int
		edits    []string
		want     string
	}{
		"a surge with no room":            {kind: "Deployment", replicas: 4, edits: []string{surge}, want: stuck},
		"with room":                       {kind: "Deployment", replicas: 3, edits: []string{surge}},
		"no surge":                        {kind: "Deployment", replicas: 4, edits: []string{noSurge}},
		"the default lets one of four go": {kind: "Deployment", replicas: 4},
		"a StatefulSet stops first":       {kind: "StatefulSet", replicas: 4},
		"a second cluster beside Ray's": {
			kind: "RayService", replicas: 3, edits: []string{"spec.upgradeStrategy.type: NewCluster", "status.activeServiceStatus.rayClusterName: run-abcde"},
			want: "fit.rollout spec.upgradeStrategy",
		},
	} {
		shape := ShapeOf(c.kind)
		old := shape.Workload(t, c.replicas, c.edits...)
		updated := shape.Workload(t, c.replicas, append(c.edits, "$workers.spec.containers[0].image: nvcr.io/nvidia/pytorch:25.08")...)
		Equal(t, name, c.want, strings.Join(offline.Validate(t, onFourNodes(t, ""), workload.Request{Object: updated, Old: old}), "\n"))
	}
}

func TestOnlyAnUpdateThatAsksForMoreIsJudged(t *testing.T) {
	const container = "$workers.spec.containers[0]"
	shape, e := ShapeOf("RayCluster"), onFourNodes(t, "custom: [{id: custom.none, expression: 'run.gpus == 0'}]")
	old := shape.Workload(t, 2, container+".resources.limits.cpu: 0.5")
	for edit, isJudged := range map[string]bool{
		"$count: 1": false, "$count: 3": true, "spec.suspend: true": false,
		container + ".resources.limits.cpu: 500m": false, container + ".resources.limits.cpu: 600m": true,
		"spec.headGroupSpec.template.spec.containers[0].resources: {}": false, "spec.headServiceAnnotations: {}": false,
		container + ".securityContext.runAsUser: 0": true,
	} {
		updated := Object(t, YAML(t, old), shape.Place(edit))
		Equal(t, edit, isJudged, len(offline.Validate(t, e, workload.Request{Object: updated, Old: old})) > 0)
	}
}

func TestAPlanOnFiles(t *testing.T) {
	for workers, want := range map[int]string{2: "starts 4 4 GPUs", 6: "never 4 4 GPUs"} {
		req := workload.Request{Object: ShapeOf("MPIJob").Workload(t, workers), Namespace: "team", DryRun: true, FieldManager: workload.PlanManager}
		verdict, err := onFourNodes(t, "").Validate(t.Context(), req)
		NoError(t, err)
		p := engine.Heard([]string{verdict.Plan.AsWarning()}, nil).Plan
		binding := slices.IndexFunc(p.Funnel.Stages, func(stage place.Stage) bool { return stage.Binds })
		Equal(t, "the plan", want, fmt.Sprint(p.Outlook, " ", *p.LargestNow, " ", *p.LargestEver, " ", p.Funnel.Stages[binding].Constraint))
	}
}
