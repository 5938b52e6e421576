# The sound objects that the examples vary, by their kind. They suit the nodes of `gantry sandbox`.
Workflow:
  apiVersion: nvcre.nvidia.com/v1alpha1
  kind: Workflow
  metadata: {name: demo}
  spec:
    orchestration: {target: {nodeSelector: {example.com/pool: aws}}}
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
WorkloadRun:
  apiVersion: nvcre.nvidia.com/v1alpha1
  kind: WorkloadRun
  metadata: {name: demo}
  spec:
    target: {nodeSelector: {example.com/pool: aws}}
    image: nvcr.io/nvidia/pytorch:25.06
    numNodes: 2
    framework: {torch: {script: train.py}}
Certification:
  apiVersion: nvcre.nvidia.com/v1alpha1
  kind: Certification
  metadata: {name: demo}
  spec:
    target: {nodeSelector: {example.com/pool: aws}}
    categories: [{domain: communication, variant: nccl-all-reduce}]
EngramTemplate:
  apiVersion: catalog.bubustack.io/v1alpha1
  kind: EngramTemplate
  metadata: {name: sender}
  spec: {version: 1.2.0, image: "ghcr.io/acme/sender:1.2.0", supportedModes: [job]}
Engram:
  apiVersion: bubustack.io/v1alpha1
  kind: Engram
  metadata: {name: nightly}
  spec: {templateRef: {name: chat}}
Impulse:
  apiVersion: bubustack.io/v1alpha1
  kind: Impulse
  metadata: {name: nightly}
  spec: {templateRef: {name: sender}, storyRef: {name: s}}
Deployment:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: demo}
  spec:
    replicas: 4
    selector: {matchLabels: {app: demo}}
    template:
      metadata: {labels: {app: demo}}
      spec:
        nodeSelector: {example.com/pool: aws}
        containers: [{name: server, image: "nvcr.io/nvidia/tritonserver:25.06-py3", resources: {limits: {nvidia.com/gpu: 8}}}]
MPIJob:
  apiVersion: kubeflow.org/v2beta1
  kind: MPIJob
  metadata: {name: demo}
  spec:
    mpiReplicaSpecs:
      Launcher:
        template: {spec: {containers: [{name: launcher, image: "nvcr.io/nvidia/pytorch:25.06"}]}}
      Worker:
        template: {spec: {containers: [{name: worker, image: "nvcr.io/nvidia/pytorch:25.06", resources: {limits: {nvidia.com/gpu: 8}}}]}}
