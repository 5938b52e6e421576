# A run that waits its turn in a Kueue queue. With numNodes: 3 it is refused, since the queue could never admit 24 GPUs.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata:
  name: queued
spec:
  orchestration:
    placement: Unpinned
    target:
      nodeSelector:
        example.com/pool: aws
  jobTemplate:
    spec:
      workloadMetadata:
        labels:
          kueue.x-k8s.io/queue-name: gpus
      workload:
        trainJob:
          runtimeRef: {kind: TrainingRuntime, name: torch}
          trainer:
            image: nvcr.io/nvidia/pytorch:25.06-py3
            command: [torchrun, train.py]
            numNodes: 2
            resourcesPerNode:
              limits: {nvidia.com/gpu: 8}
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata: {name: torch}
    spec:
      mlPolicy: {torch: {}}
      template:
        spec:
          replicatedJobs:
          - name: node
            template:
              metadata:
                labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
              spec: {template: {spec: {containers: [{name: node}]}}}
