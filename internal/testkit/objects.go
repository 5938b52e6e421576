package testkit

// Workflow returns a sound Workflow that brings its own runtime, with edits.
func Workflow(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata: {name: demo}
spec:
  orchestration: {}
  jobTemplate:
    spec:
      workload:
        trainJob:
          runtimeRef: {kind: TrainingRuntime, name: rt}
          trainer: {image: "nvcr.io/nvidia/pytorch:25.06", numNodes: 1}
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata: {name: rt}
    spec:
      mlPolicy: {torch: {}}
      template:
        spec:
          replicatedJobs:
          - name: node
            template:
              metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
              spec: {template: {spec: {containers: [{name: node}]}}}
`, edits...)
}

// Template returns a sound EngramTemplate, with edits.
func Template(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: catalog.bubustack.io/v1alpha1, kind: EngramTemplate, metadata: {name: sender},
  spec: {version: 1.2.0, image: "ghcr.io/acme/sender:1.2.0", supportedModes: [job]}}`, edits...)
}

// Engram returns an instance of [Template], with edits.
func Engram(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: bubustack.io/v1alpha1, kind: Engram, metadata: {name: nightly}, spec: {templateRef: {name: sender}}}`, edits...)
}

// Trainer wraps YAML for the trainer as an override's jobTemplate.
func Trainer(fields string) string {
	return "jobTemplate: {spec: {workload: {trainJob: {trainer: " + fields + "}}}}"
}

// WorkloadRun returns a sound torch run on two nodes, with edits.
func WorkloadRun(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: nvcre.nvidia.com/v1alpha1, kind: WorkloadRun, metadata: {name: demo},
  spec: {image: "nvcr.io/nvidia/pytorch:25.06", numNodes: 2, framework: {torch: {script: train.py}}}}`, edits...)
}

// Certification returns a sound one of one collective, with edits.
func Certification(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: nvcre.nvidia.com/v1alpha1, kind: Certification, metadata: {name: demo},
  spec: {target: {}, categories: [{domain: communication, variant: nccl-all-reduce}]}}`, edits...)
}

// Runtime returns a sound TrainingRuntime for torch, with edits.
func Runtime(t T, edits ...string) map[string]any {
	t.Helper()
	return Edit(t, Get(Workflow(t), "spec.dependencies[0]").(map[string]any), edits...)
}

// TrainJob returns a sound one on [Runtime], with edits.
func TrainJob(t T, edits ...string) map[string]any {
	t.Helper()
	return Object(t, `{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, metadata: {name: demo},
  spec: {runtimeRef: {kind: TrainingRuntime, name: rt}, trainer: {image: "nvcr.io/nvidia/pytorch:25.06", numNodes: 2}}}`, edits...)
}
