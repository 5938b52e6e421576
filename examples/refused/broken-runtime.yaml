# The Workflow's CRD does not look inside a dependency. Without Gantry this one
# is stored, and fails for good when the controller creates its runtime.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata:
  name: broken-runtime
spec:
  orchestration:
    target:
      nodeSelector:
        example.com/pool: aws
  jobTemplate:
    spec:
      workload:
        trainJob:
          runtimeRef: {kind: TrainingRuntime, name: nccl}
          trainer:
            image: nvcr.io/nvidia/pytorch:25.06-py3
            numNodes: 2
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata:
      name: nccl
    spec:
      mlPolicy:
        torch: {}
        mpi: {}
