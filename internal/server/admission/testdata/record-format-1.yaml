apiVersion: nvcre.nvidia.com/v1alpha1
kind: Workflow
metadata:
  annotations:
    gantry.admission/record: '{"version":1,"mode":"inline","facts":{"platform":"aws","gpuArchitecture":"h100","fabric":"efa","topologyMode":"topology"},"inputs":"lXdEaNd9zbTLgOca8EHCEA","changed":["/dependencies","/jobTemplate/spec/workload/trainJob/trainer/args","/orchestration/diagnose"],"origins":[{"path":"spec.jobTemplate.spec.workload.trainJob.trainer.args[1]","from":"spec.overrides[0].jobTemplatePatch"},{"path":"spec.jobTemplate.spec.workload.trainJob.trainer.args[2]","from":"spec.overrides[0].jobTemplatePatch"},{"path":"spec.dependencies[1]","from":"spec.overrides[0].dependencies[0]","copy":true},{"path":"spec.orchestration.diagnose","from":"spec.overrides[0].orchestration.diagnose","copy":true}],"spec":"wu-pQbhH07wfJs855qAdFA"}'
    nvcrectl.nvidia.com/applied-overrides: '[{"index":0,"when":"platform=aws","patches":"jobTemplatePatch,
      1 dependencies, orchestration"}]'
    nvcrectl.nvidia.com/detected-gpu-architecture: h100
    nvcrectl.nvidia.com/detected-platform: aws
  name: demo
spec:
  dependencies:
  - apiVersion: trainer.kubeflow.org/v1alpha1
    kind: TrainingRuntime
    metadata:
      name: rt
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
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: c
  jobTemplate:
    spec:
      workload:
        trainJob:
          managedBy: trainer.kubeflow.org/trainjob-controller
          runtimeRef:
            apiGroup: trainer.kubeflow.org
            kind: TrainingRuntime
            name: rt
          suspend: false
          trainer:
            args:
            - a
            - efa
            - z
            image: nvcr.io/nvidia/pytorch:25.06
            numNodes: 1
  orchestration:
    diagnose:
      minGroupSize: 2
    iterations: 1
    topology:
      topologyKey: rack
