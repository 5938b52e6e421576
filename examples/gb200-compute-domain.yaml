# GB200 nodes share NVLink across a rack once their pods join a ComputeDomain.
# NVIDIA's DRA driver makes the claim template that the domain names.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata:
  name: nvlink
spec:
  orchestration:
    target:
      nodeSelector:
        example.com/pool: gcp
  jobTemplate:
    spec:
      workload:
        trainJob:
          runtimeRef: {kind: TrainingRuntime, name: nvlink-runtime}
          trainer:
            # These nodes are arm64, so the image needs such a build.
            image: nvcr.io/nvidia/pytorch:25.06-py3
            command: [torchrun, all_reduce.py]
            numNodes: 4
            numProcPerNode: 4
  dependencies:
  - apiVersion: resource.nvidia.com/v1beta1
    kind: ComputeDomain
    metadata:
      name: nvlink-domain
    spec:
      numNodes: 4
      channel:
        resourceClaimTemplate: {name: nvlink-channel}
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata:
      name: nvlink-runtime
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
                    resourceClaims:
                    - {name: channel, resourceClaimTemplateName: nvlink-channel}
                    containers:
                    - name: node
                      resources:
                        limits: {nvidia.com/gpu: 4}
                        claims: [{name: channel}]
