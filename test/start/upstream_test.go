package start

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// These have whole clusters of their own, so they take turns.

// stageFiles creates what a file holds, and reads a Workflow.
func stageFiles(t *testing.T, clusterFile, workflowFile string) *stage {
	st := newStage(t)
	for document := range strings.SplitSeq(File(t, clusterFile), "\n---\n") {
		object := Object(t, document)
		items, isList := object["items"].([]any)
		if !isList {
			items = []any{object}
		}
		for _, item := range items {
			st.add(item.(map[string]any))
		}
	}
	st.manifest = Object(t, File(t, workflowFile), "metadata.namespace: "+st.Namespace)
	return st
}

func addLogProfiles(st *stage) {
	for _, name := range []string{"megatron-training", "nccl-bandwidth", "nccl-loopback"} {
		st.add(st.object("{apiVersion: nvcre.nvidia.com/v1alpha1, kind: LogProfile}", "metadata.name: "+name))
	}
}

var rightAnswer = regexp.MustCompile(`Right answer: (\w+)(?:, naming (.*))?`)

func TestReportedFaults(t *testing.T) {
	dirs := Upstream(t, "../faults/start/*")
	addLogProfiles(newStage(t))
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			st := stageFiles(t, filepath.Join(dir, "cluster.yaml"), filepath.Join(dir, "workflow.yaml"))
			right := rightAnswer.FindStringSubmatch(File(t, filepath.Join(dir, "about.txt")))
			verdict, named := right[1], right[2]
			answer := st.ask()
			t.Log(answer)
			Equal(t, "verdict", verdict, verdictOf(answer.Says(named).Findings()))

			if fixed, err := os.ReadFile(filepath.Join(dir, "fixed.yaml")); err == nil {
				st.Tries(Object(t, string(fixed))).Has()
			}
		})
	}
}

// TestReportedClusters also plays each, since their truths were seen on such a stack. All that is named "team" is renamed.
func TestReportedClusters(t *testing.T) {
	for _, dir := range Upstream(t, "../faults/clusters/*") {
		runParallel(t, filepath.Base(dir), func(t *testing.T) {
			st := newStage(t)
			read := func(name string) string {
				return strings.ReplaceAll(File(t, filepath.Join(dir, name)), "team", st.Namespace)
			}
			for document := range strings.SplitSeq(read("cluster.yaml"), "\n---\n") {
				if object := Object(t, document); object["kind"] != "Namespace" {
					st.add(object)
				}
			}
			if strings.Contains(read("cluster.yaml"), "ValidatingAdmissionPolicy") {
				st.awaitPolicies()
			}
			st.manifest = Object(t, read("workflow.yaml"))
			answer := st.ask()
			t.Log(answer)
			_, right, _ := strings.Cut(read("about.txt"), "Right answer: ")
			right, _, _ = strings.Cut(strings.Replace(right, "silent", "admit", 1), ",")
			Contains(t, right, verdictOf(answer.Findings()))
			obstacle := cluster.Play(t, st.manifest).Obstacle
			Equal(t, "it starts, against "+obstacle, strings.HasPrefix(right, "admit"), obstacle == "")
		})
	}
}

func TestUpstreamsGeneratedWorkflowsDrawNoFinding(t *testing.T) {
	dirs, shared := Upstream(t, "workflow/generated/*"), newStage(t)
	shared.add(shared.object(harness.KAIQueueCRD))
	addLogProfiles(shared)
	for _, name := range []string{"gpu.nvidia.com", "roce.networking.k8s.aws"} {
		shared.add(shared.object("{apiVersion: resource.k8s.io/v1, kind: DeviceClass, spec: {}}", "metadata.name: "+name))
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			st := stageFiles(t, filepath.Join(dir, "nodes.yaml"), filepath.Join(dir, "workflow.yaml"))
			if name := Get(st.manifest, queueLabel); name != nil {
				st.add(st.object(flavor("")))
				st.add(st.object(wideQueue(64, "cpu", "memory", "hugepages-2Mi", "vpc.amazonaws.com/efa")))
				st.add(st.object(localQueue, fmt.Sprint("metadata.name: ", name)))
			}
			st.expect()
		})
	}
}

func TestUpstreamsWorkloadRunsAndCertifications(t *testing.T) {
	addLogProfiles(newStage(t))
	suiting := each(4, hasEFA, allocatable("cpu", "192"), allocatable("memory", "2Ti"))
	for name, v := range map[string]verdict{
		"ok-certification":   {scene: scene{nodes: suiting}},
		"ok-workloadrun-mpi": {scene: scene{nodes: suiting}},
		"fail-certification-resources": {
			scene: scene{nodes: each(2, with(product("GB200-NVL72", 4), allocatable("cpu", "256"), label("nvidia.com/gpu.clique", "a"))...)},
			want:  denied("run.spec spec.categories[0].options.resources.requests.cpu"),
		},
		"fail-certification-model-size": {want: warned("run.catalog spec.categories[0]"), says: []string{"32 GPUs"}},
		"fail-workloadrun-threshold-key": {
			scene: scene{nodes: suiting},
			want:  warned("workflow.thresholds spec.thresholds[avgTFLOPSPerGPU]", "workflow.thresholds spec.thresholds[busBandwidthGBps]"),
			says:  []string{`"avgTFLOPsPerGPU"?`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			documents, st := strings.Split(File(t, Upstream(t, "parents/"+name+".yaml")[0]), "\n---\n"), v.surroundings(t)
			for _, given := range documents[:len(documents)-1] {
				st.add(Object(t, given))
			}
			st.manifest = Object(t, documents[len(documents)-1], "metadata.namespace: "+st.Namespace)
			st.expect(v.want...).Says(v.says...)
			st.checkAgrees(v.want)
		})
	}
}
