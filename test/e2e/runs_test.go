package e2e

import (
	"fmt"
	"testing"

	"github.com/gantry-admission/gantry/internal/cli/sandbox"
	. "github.com/gantry-admission/gantry/internal/testkit"
)

var onAWS = runOn("aws")

// runOn returns the edit that sends a WorkloadRun or a Certification to a pool.
func runOn(pool string) string { return "spec.target.nodeSelector[" + sandbox.LabelPool + "]: " + pool }

func TestRunsComeInDuringAnOutageAndTheAuditAndDiagnoseTellOfThem(t *testing.T) {
	u := env.User(t)
	u.Creates(Runtime(t)).Has()
	faulty := map[string]map[string]any{
		"run.spec spec.volumes[0].name":               WorkloadRun(t, onAWS, "spec.volumes: [{name: dshm, emptyDir: {}}]"),
		"fit.gpus spec.gpusPerNode":                   Certification(t, onAWS, "spec.gpusPerNode: 16"),
		"preflight.trainjob spec.trainer.env[0].name": TrainJob(t, "spec.trainer.env: [{name: PET_NNODES}]"),
	}
	for want, run := range faulty {
		u.Tries(run).Has(want)
	}
	t.Run("they fail open", func(t *testing.T) {
		env.Outage(t)
		for _, run := range faulty {
			u.Creates(run).Has()
		}
	})

	Contains(t, gantry(t, u, 1, "", "audit"),
		"WorkloadRun/demo: spec.volumes[0].name", "Certification/demo: spec.gpusPerNode", "TrainJob/demo: spec.trainer.env[0].name")
	Contains(t, gantry(t, u, 1, "", "diagnose", "workloadrun", "demo"), "[run.spec]", "no pods yet")
	Contains(t, gantry(t, u, 1, "", "diagnose", "certification", "demo", "-o", "yaml"), "rule: fit.gpus")
	gantry(t, u, 2, "", "diagnose", "trainjob", "gone")
	for _, run := range faulty {
		u.Patches(run, "metadata: {labels: {a: b}}").Has()
		u.Deletes(run).Has()
	}
}

func TestDiagnoseFindsThePodsOfARun(t *testing.T) {
	u := env.User(t)
	u.Creates(Runtime(t)).Has()
	u.Creates(TrainJob(t)).Has()
	run := u.Creates(WorkloadRun(t, onAWS)).Has().Object
	owner := fmt.Sprintf("metadata.ownerReferences: [{apiVersion: nvcre.nvidia.com/v1alpha1, kind: WorkloadRun, name: demo, uid: %s}]", Get(run, "metadata.uid"))
	u.Creates(adaptive(t, owner)).Has()
	for name, label := range map[string]string{"of-the-run": "nvcre.nvidia.com/workflow", "of-the-job": "jobset.sigs.k8s.io/jobset-name"} {
		u.Creates(Object(t, fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {%s: demo}}, spec: {nodeName: aws-0, containers: [{name: node, image: a}]}}",
			name, label))).OK()
	}
	Contains(t, gantry(t, u, 0, "", "diagnose", "workloadrun", "demo"), `Scheduled 1 - "of-the-run"`)
	Contains(t, gantry(t, u, 0, "", "diagnose", "trainjob", "demo"), `Scheduled 1 - "of-the-job"`)
}
