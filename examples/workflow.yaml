# An NCCL burn-in that adapts to the nodes that it targets.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata:
  name: burn-in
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
            command: [all_reduce_perf, -b, "8", -e, 8G, -f, "2"]
            numNodes: 2
            numProcPerNode: 4
            resourcesPerNode:
              limits: {nvidia.com/gpu: 4}
            env:
            - {name: NCCL_DEBUG, value: WARN}
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata:
      name: nccl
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
  overrides:
  - when:
      gpuArchitecture: {equals: h100}
    jobTemplate:
      spec:
        workload:
          trainJob:
            trainer:
              numProcPerNode: 8
              resourcesPerNode:
                limits: {nvidia.com/gpu: 8}
  # A merge would replace the whole env list, so these append with a patch.
  - when:
      platform: {equals: aws}
    jobTemplatePatch:
    - op: add
      path: /spec/workload/trainJob/trainer/env/-
      value: {name: FI_PROVIDER, value: efa}
  - when:
      platform: {equals: gcp}
    jobTemplatePatch:
    - op: add
      path: /spec/workload/trainJob/trainer/env/-
      value: {name: NCCL_NET, value: gIB}
