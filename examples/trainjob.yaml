# A runtime, and a TrainJob on it. The webhook judges both where config/trainer is installed.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainingRuntime
metadata:
  name: torch
spec:
  mlPolicy:
    torch: {}
  template:
    spec:
      replicatedJobs:
      - name: node
        template:
          metadata:
            labels:
              trainer.kubeflow.org/trainjob-ancestor-step: trainer
          spec:
            template:
              spec:
                containers:
                - name: node
                  image: nvcr.io/nvidia/pytorch:25.06-py3
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: finetune
spec:
  runtimeRef: {kind: TrainingRuntime, name: torch}
  trainer:
    command: [torchrun, finetune.py]
    numNodes: 4
    resourcesPerNode:
      limits: {nvidia.com/gpu: 8}
