package start

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/pkg/finding"
)

var workloadScenes = flag.Uint64("workloads", 4, "how many random scenes to play for each of the other kinds of workload")

// TestRandomWorkloads puts the workers of a random scene in each other kind.
func TestRandomWorkloads(t *testing.T) {
	t.Parallel()
	results := map[string]*matrix{}
	for i, shape := range Shapes {
		results[shape.Kind] = &matrix{cells: map[cell]int{}, rules: map[finding.Rule]int{}}
		first := *firstSeed + uint64(i)**workloadScenes
		for seed := first; seed < first+*workloadScenes; seed++ {
			runParallel(t, fmt.Sprint(shape.Kind, " ", seed), func(t *testing.T) { playWorkload(t, shape, seed, results[shape.Kind]) })
		}
	}
	t.Cleanup(func() {
		for _, shape := range Shapes {
			t.Log(shape.Kind, "\n", results[shape.Kind])
			results[shape.Kind].check(t)
		}
	})
}

// playWorkload counts a run of which a useful part starts as one that does not, and that may not be denied either.
func playWorkload(t *testing.T, shape Shape, seed uint64, results *matrix) {
	s := drawWorkersScene(seed, shape)
	st, wanted, least := s.buildWorkload(t, shape, rand.New(rand.NewPCG(seed, 1)))
	answer := st.ask()
	defer func() {
		if t.Failed() {
			t.Logf("Gantry: %s\nscene: %s\n%s", answer, s, st.MustKubectl(nil, "get", "events,pods,workloads"))
		}
	}()
	isRefusedByOthers := answer.Err != nil && !strings.Contains(answer.Err.Error(), "gantry.admission")
	if !isRefusedByOthers {
		st.PlanAgrees(st.manifest, answer)
	}
	run := cluster.PlayWorkload(t, st.manifest, wanted)
	if isRefusedByOthers {
		Equal(t, "what the API server or another webhook refuses has pods", 0, len(run.Pods))
		results.noteRefusal()
		return
	}
	found := answer.Findings()
	results.add(run.Obstacle == "", found)
	results.noteDisagreement(t, s, answer, found, run.Obstacle)
	if run.Obstacle != "" && run.Started >= least && answer.Err != nil {
		t.Errorf("%d of %d pods start, which is of use, and yet it is denied", run.Started, wanted)
	}
}

// drawWorkersScene leaves out what only Trainer or JobSet has, and for a CronJob what is in use now.
func drawWorkersScene(seed uint64, shape Shape) scene {
	s := drawPlainScene(seed)
	s.edits = slices.DeleteFunc(s.edits, func(edit string) bool {
		return strings.HasPrefix(edit, "metadata.name") || strings.HasPrefix(edit, exclusive) || strings.Contains(edit, "podFailurePolicy")
	})
	s.given = slices.DeleteFunc(s.given, func(text string) bool {
		return shape.Kind == "CronJob" && (strings.Contains(text, "NEIGHBOUR") || strings.Contains(text, "name: earlier"))
	})
	byRole := strings.NewReplacer("jobset.sigs.k8s.io/replicatedjob-name: node", "role: worker")
	for _, texts := range [][]string{s.edits, s.given} {
		for i := range texts {
			texts[i] = byRole.Replace(texts[i])
		}
	}
	return s
}

// buildWorkload returns the stage, the number of pods that its manifest asks for, and the least that are of use.
func (s scene) buildWorkload(t *testing.T, shape Shape, random *rand.Rand) (st *stage, wanted, least int) {
	st = s.build(t)
	workflow := st.manifest
	for _, dependency := range Get(workflow, "spec.dependencies").([]any)[1:] {
		st.add(dependency.(map[string]any))
	}
	workers := Get(workflow, "$jobs[0].template.spec.template").(map[string]any)
	Edit(t, workers, "metadata.labels.role: worker", "spec.containers[0].name: pytorch", "spec.nodeSelector[example.com/pool]: "+st.Namespace)
	Set(workers, "spec.containers[0].image", Get(workflow, "$trainer.image"))
	Set(workers, "spec.containers[0].resources.limits", Get(workflow, "$trainer.resourcesPerNode.limits"))
	head := st.object(`{spec: {nodeSelector: {example.com/pool: OWN}, containers: [{name: pytorch, image: "nvcr.io/nvidia/pytorch:25.06", resources: {limits: {cpu: 250m, memory: 256Mi}}}]}}`)
	if tolerations := Get(workers, "spec.tolerations"); tolerations != nil {
		Set(head, "spec.tolerations", tolerations)
	}

	count := int(Get(workflow, "$trainer.numNodes").(int64))
	if shape.Kind == "Pod" {
		count = 1
	}
	st.manifest = shape.Holding(t, workers, head, count)
	wanted, least = count+shape.Others, 1
	if shape.IsGang {
		least = wanted
	}
	if random.IntN(2) == 0 {
		wanted, least = st.vary(shape, count, wanted, least)
	}
	if shape.Kind == "RayJob" { // whose submitter must keep to the scene's nodes
		Set(st.manifest, "spec.submitterPodTemplate", Edit(t, runtime.DeepCopyJSON(head), "spec.restartPolicy: Never"))
	}
	Edit(t, st.manifest, "metadata.namespace: "+st.Namespace)
	queued, _ := Get(workflow, "$job.workloadMetadata.labels").(map[string]any)
	for key, value := range queued {
		at := "metadata"
		if shape.Kind == "CronJob" {
			at = "spec.jobTemplate.metadata"
		}
		Set(st.manifest, at+".labels["+key+"]", value)
	}
	return st, wanted, least
}

// vary gives the manifest the other form that its kind often has, and returns its pods and the least that are of use.
func (st *stage) vary(shape Shape, count, wanted, least int) (int, int) {
	edit := func(format string, args ...any) { Edit(st.t, st.manifest, fmt.Sprintf(format, args...)) }
	switch shape.Kind {
	case "Job":
		edit("spec.completionMode: Indexed")
		edit("spec.completions: %d", count)
		return wanted, wanted
	case "StatefulSet":
		edit("spec.podManagementPolicy: Parallel")
	case "JobSet":
		edit("%s: 1", shape.Count)
		edit("spec.replicatedJobs[0].replicas: %d", count)
	case "LeaderWorkerSet":
		edit("%s: 1", shape.Count)
		edit("spec.replicas: %d", count)
		return wanted, 1
	case "MPIJob":
		edit("spec.launcherCreationPolicy: WaitForWorkersReady")
	case "PyTorchJob":
		edit("spec.pytorchReplicaSpecs.Master: ~")
		edit("spec.elasticPolicy: {minReplicas: 1, maxReplicas: %d}", count)
		return count, 1
	}
	return wanted, least
}
