package preflight

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/gantry-admission/gantry/internal/adapters/trainjob"
	"github.com/gantry-admission/gantry/internal/cluster"
	. "github.com/gantry-admission/gantry/internal/testkit"
	"github.com/gantry-admission/gantry/internal/workload"
	"github.com/gantry-admission/gantry/pkg/finding"
	"github.com/gantry-admission/gantry/test/internal/harness"
)

// TestOurChecksAgreeWithTrainer gives each TrainJob to Gantry's checks, and to
// Trainer with the runtime really created.
func TestOurChecksAgreeWithTrainer(t *testing.T) {
	const (
		admitted = iota
		denied
		// warned is where releases differ, or Trainer admits what cannot run.
		warned
	)
	job := func(name, pod string) string {
		return fmt.Sprintf("$jobs[1]: {name: %s, template: {spec: {template: {spec: %s}}}}", name, pod)
	}
	patch := func(manager, job, pod string) string {
		return fmt.Sprintf("$trainJob.runtimePatches: [{manager: %s, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: %s, template: {spec: {template: {spec: %s}}}}]}}}}]",
			manager, job, pod)
	}
	policy := func(text string) string { return "spec.dependencies[0].spec.mlPolicy: " + text }
	tune := func(model string, edits ...string) []string {
		return append(edits, "$trainer.command: [tune, run]", "$trainJob.runtimeRef.name: torchtune-"+model, "spec.dependencies[0].metadata.name: torchtune-"+model)
	}
	const dataset, qlora = "$trainJob.initializer.dataset.storageUri: hf://a/b", "$trainer.args: [model.lora_attn_modules=a, model.quantize_base=True]"
	for name, c := range map[string]struct {
		want  int
		edits []string
	}{
		"a plain job":                 {want: admitted, edits: nil},
		"two replicas":                {want: denied, edits: []string{"$jobs[0].replicas: 2"}},
		"no node container":           {want: denied, edits: []string{"$pod.containers[0].name: main"}},
		"a reserved torch variable":   {want: denied, edits: []string{"$trainer.env: [{name: PET_MASTER_ADDR}]"}},
		"that variable without torch": {want: admitted, edits: []string{policy("{}"), "$trainer.env: [{name: PET_MASTER_ADDR}]"}},
		"a reserved XGBoost variable": {want: denied, edits: []string{policy("{xgboost: {}}"), "$trainer.env: [{name: DMLC_TASK_ID}]"}},
		"a reserved MPI variable":     {want: warned, edits: []string{policy("{mpi: {}}"), "$trainer.env: [{name: OMPI_MCA_plm_rsh_args}]"}},
		"MPI without a launcher":      {want: denied, edits: []string{policy("{mpi: {runLauncherAsNode: true}}"), "$trainer.numNodes: 2"}},
		"MPI with a launcher": {
			want:  admitted,
			edits: []string{policy("{mpi: {runLauncherAsNode: true}}"), "$trainer.numNodes: 2", job("launcher", "{containers: [{name: node}]}")},
		},
		"Flux's init container":  {want: denied, edits: []string{policy("{flux: {}}"), "$pod.initContainers: [{name: flux-installer}]"}},
		"injection into nothing": {want: denied, edits: []string{policy("{torch: {envInjection: {targets: [{jobName: node, containerNames: [side]}]}}}")}},
		"injection into an init": {
			want:  admitted,
			edits: []string{policy("{torch: {envInjection: {targets: [{jobName: node, containerNames: [side]}]}}}"), "$pod.initContainers: [{name: side}]"},
		},
		"an initializer without its job": {want: denied, edits: []string{dataset}},
		"without its container":          {want: denied, edits: []string{dataset, job("dataset-initializer", "{containers: [{name: other}]}")}},
		"without its mount":              {want: warned, edits: []string{dataset, job("dataset-initializer", "{containers: [{name: dataset-initializer}]}")}},
		"a whole initializer": {
			want:  admitted,
			edits: []string{dataset, job("dataset-initializer", "{containers: [{name: dataset-initializer, volumeMounts: [{name: initializer, mountPath: /w}]}]}")},
		},
		"a manager without a domain": {want: denied, edits: []string{patch("me", "node", "{}")}},
		"env patched on node":        {want: denied, edits: []string{patch("example.com/m", "node", "{containers: [{name: node, env: [{name: A}]}]}")}},
		"env patched on a sidecar": {
			want:  admitted,
			edits: []string{"$pod.containers[1]: {name: side}", patch("example.com/m", "node", "{containers: [{name: side, env: [{name: A}]}]}")},
		},
		"a patch of an unknown job": {want: warned, edits: []string{patch("example.com/m", "gone", "{serviceAccountName: a}")}},
		"of an unknown container":   {want: warned, edits: []string{patch("example.com/m", "node", "{containers: [{name: gone}]}")}},
		"an empty Volcano queue": {
			want: denied,
			edits: []string{
				"spec.dependencies[0].spec.podGroupPolicy.volcano: {}",
				`spec.dependencies[0].spec.template.metadata.annotations[scheduling.volcano.sh/queue-name]: ""`,
			},
		},
		"tuning a known model":         {want: admitted, edits: tune("llama3.2-1b")},
		"tuning an unknown model":      {want: denied, edits: tune("other-1b")},
		"a small model on two nodes":   {want: denied, edits: tune("llama3.2-3b", "$trainer.numNodes: 2")},
		"a large model on two nodes":   {want: admitted, edits: tune("llama3.3-70b", "$trainer.numNodes: 2")},
		"LoRA on two nodes":            {want: warned, edits: tune("llama3.3-70b", "$trainer.numNodes: 2", "$trainer.args: [model.lora_attn_modules=a]")},
		"QLoRA of qwen":                {want: denied, edits: tune("qwen2.5-1.5b", qlora)},
		"QLoRA on many devices":        {want: denied, edits: tune("llama3.2-1b", qlora)},
		"QLoRA on one GPU":             {want: admitted, edits: tune("llama3.2-1b", qlora, "$pod.containers[0].resources.limits[nvidia.com/gpu]: 1")},
		"QLoRA of qwen on one process": {want: denied, edits: tune("qwen2.5-1.5b", qlora, "$trainer.numProcPerNode: 1")},
		"a managed argument":           {want: warned, edits: tune("llama3.2-1b", "$trainer.args: [output_dir=/a]")},
	} {
		t.Run(name, func(t *testing.T) {
			w := workflow(t, c.edits...)
			spec, runtime := Get(w, "$trainJob").(map[string]any), Get(w, "spec.dependencies[0]").(map[string]any)
			ours, found := admitted, findingsInTrainersPlace(t, spec, runtime)
			if slices.ContainsFunc(found, finding.Finding.MayDeny) {
				ours = denied
			} else if len(found) > 0 {
				ours = warned
			}
			Equal(t, fmt.Sprint("our verdict ", found), c.want, ours)

			u := env.User(t)
			theirs := u.Creates(runtime)
			if theirs.Err == nil {
				harness.Eventually(t, "Trainer has seen the runtime", func() bool {
					theirs = u.Tries(Edit(t, map[string]any{"spec": spec}, "apiVersion: trainer.kubeflow.org/v1alpha1", "kind: TrainJob", "metadata.name: j"))
					return !strings.Contains(theirs.String(), "must be created before")
				})
			}
			if ours != warned {
				Equal(t, "Trainer refuses: "+theirs.String(), ours == denied, theirs.Err != nil)
			}
		})
	}
}

func TestTrainersChecksRunAgainstARuntimeThatDoesNotExistYet(t *testing.T) {
	user(t).Tries(workflow(t, "$trainer.env: [{name: A}, {name: PET_NNODES}]")).Has("preflight.trainjob $trainer.env[1].name")
}

// findingsInTrainersPlace returns what Gantry says of a TrainJob and its runtime where Trainer cannot be asked.
func findingsInTrainersPlace(t *testing.T, spec, runtime map[string]any) []finding.Finding {
	noCluster := cluster.NewOffline(cluster.AnyNodes(), &cluster.Files{})
	beside := workload.Object{Sent: &unstructured.Unstructured{Object: runtime}, Locate: workload.At(field.NewPath("runtime"))}
	w, _ := trainjob.Expand(t.Context(), noCluster, trainjob.Written{Spec: spec, Path: field.NewPath("spec"), Dependencies: []workload.Object{beside}})
	own := w.Dependencies[0].Interpret(t.Context(), workload.Answer{})
	found := slices.Concat(own, w.Parents[0].Interpret(t.Context(), workload.Answer{Earlier: own}))
	return slices.DeleteFunc(found, func(f finding.Finding) bool { return f.Rule != finding.PreflightTrainJob })
}
