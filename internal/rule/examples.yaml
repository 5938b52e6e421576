# Each line edits the object of its kind in sound.yaml, as internal/object/edit describes.
# The cluster that "given" describes is built in test/preflight/rules_test.go.
workflow.override:
  kind: Workflow
  fails:
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplatePatch: [{op: replace, path: /spec/stallMultiplier, value: 3}]}]'
  fixed:
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplatePatch: [{op: add, path: /spec/stallMultiplier, value: 3}]}]'
workflow.resolved:
  kind: Workflow
  fails:
  - '$trainer.numNodes: ~'
  fixed:
  - '$trainer.numNodes: 2'
workflow.mixed-platforms:
  kind: Workflow
  given: nodes on AWS and on GCP
  fails:
  - 'spec.orchestration.target: {nodeNames: [aws-0, gcp-0]}'
  fixed:
  - 'spec.orchestration.target: {nodeNames: [aws-0, aws-1]}'
workflow.frozen:
  kind: Workflow
  stored:
  - '$trainer.numNodes: 2'
  fails:
  - '$trainer.numNodes: 4'
  fixed:
  - 'metadata.name: another'
  - '$trainer.numNodes: 4'
request.limit:
  kind: Workflow
  fails:
  - '$pod.containers[0].resources.limits.cpu: "1e-99999999"'
  fixed:
  - '$pod.containers[0].resources.limits.cpu: 100m'
workflow.mixed-gpus:
  kind: Workflow
  given: H100 nodes, and an A100 node older-0
  fails:
  - 'spec.orchestration.target: {nodeNames: [aws-0, aws-1, older-0]}'
  fixed:
  - 'spec.orchestration.target: {nodeNames: [aws-0, aws-1]}'
workflow.no-nodes:
  kind: Workflow
  fails:
  - 'spec.orchestration.target: {nodeSelector: {example.com/pool: asw}}'
  fixed:
  - 'spec.orchestration.target: {nodeSelector: {example.com/pool: aws}}'
workflow.no-effect:
  kind: Workflow
  fails:
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplate: {spec: {stallMultipler: 3}}}]'
  fixed:
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplate: {spec: {stallMultiplier: 3}}}]'
workflow.dead-condition:
  kind: Workflow
  fails:
  - 'spec.overrides: [{when: {gpuArchitecture: {equals: H100}}, orchestration: {iterations: 2}}]'
  fixed:
  - 'spec.overrides: [{when: {gpuArchitecture: {equals: h100}}, orchestration: {iterations: 2}}]'
workflow.dropped-items:
  kind: Workflow
  fails:
  - '$trainer.env: [{name: MINE}]'
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplate: {spec: {workload: {trainJob: {trainer: {env: [{name: FI_PROVIDER}]}}}}}}]'
  fixed:
  - '$trainer.env: [{name: MINE}]'
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplatePatch: [{op: add, path: /spec/workload/trainJob/trainer/env/-, value: {name: FI_PROVIDER}}]}]'
workflow.left-unresolved:
  kind: Workflow
  fails:
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplate: {metadata: {labels: {team: a}}}}]'
  fixed:
  - 'spec.overrides: [{when: {platform: {equals: aws}}, jobTemplate: {spec: {workloadMetadata: {labels: {team: a}}}}}]'
workflow.stale-render:
  kind: Workflow
  given: target nodes on AWS
  fails:
  - 'metadata.annotations[nvcrectl.nvidia.com/detected-platform]: gcp'
  fixed:
  - 'metadata.annotations[nvcrectl.nvidia.com/detected-platform]: aws'
workflow.thresholds:
  kind: Workflow
  given: a LogProfile named nccl
  fails:
  - '$job.thresholds: {busBandwidthGBps: "value >= 400"}'
  fixed:
  - '$job.thresholds: {busBandwidthGBps: "value >= 400"}'
  - '$job.bandwidthMeasurement: {logProfileRef: nccl, testType: all_reduce}'
preflight.dry-run:
  kind: Workflow
  fails:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: Settings}}'
  fixed:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}'
preflight.trainjob:
  kind: Workflow
  fails:
  - '$trainer.env: [{name: PET_NNODES, value: "2"}]'
  fixed:
  - '$trainer.numNodes: 2'
preflight.pod:
  kind: Workflow
  fails:
  - '$pod.containers[0].volumeMounts: [{name: shm, mountPath: /dev/shm}]'
  fixed:
  - '$pod.containers[0].volumeMounts: [{name: shm, mountPath: /dev/shm}]'
  - '$pod.volumes: [{name: shm, emptyDir: {medium: Memory}}]'
preflight.jobset:
  kind: Workflow
  fails:
  - 'spec.dependencies[0].spec.template.spec.successPolicy: {operator: All, targetReplicatedJobs: [launcher]}'
  fixed:
  - 'spec.dependencies[0].spec.template.spec.successPolicy: {operator: All, targetReplicatedJobs: [node]}'
preflight.admission:
  kind: Workflow
  fails:
  - '$pod.priorityClassName: urgent'
  fixed:
  - '$pod.priorityClassName: system-node-critical'
preflight.scope:
  kind: Workflow
  fails:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: kube-system}}'
  fixed:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}'
preflight.runtime-missing:
  kind: Workflow
  given: a TrainingRuntime rt among the dependencies
  fails:
  - '$trainJob.runtimeRef: {name: rt}'
  fixed:
  - '$trainJob.runtimeRef: {name: rt, kind: TrainingRuntime}'
preflight.kind-missing:
  kind: Workflow
  given: a cluster that serves ComputeDomain in v1beta1
  fails:
  - 'spec.dependencies[1]: {apiVersion: resource.nvidia.com/v1, kind: ComputeDomain, metadata: {name: domain}, spec: {numNodes: 2}}'
  fixed:
  - 'spec.dependencies[1]: {apiVersion: resource.nvidia.com/v1beta1, kind: ComputeDomain, metadata: {name: domain}, spec: {numNodes: 2}}'
preflight.reference:
  kind: Workflow
  fails:
  - '$pod.containers[0].envFrom: [{configMapRef: {name: settings}}]'
  fixed:
  - '$pod.containers[0].envFrom: [{configMapRef: {name: settings}}]'
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}'
preflight.runtime-pending:
  kind: Workflow
  given: Trainer's webhook, and a ClusterTrainingRuntime named installed. This needs no fix
  policy: 'rules: {preflight.runtime-pending: warn}'
  fails:
  - '$trainJob.runtimeRef: {name: rt, kind: TrainingRuntime}'
  fixed:
  - '$trainJob.runtimeRef: {name: installed}'
  - 'spec.dependencies: ~'
preflight.unknown-field:
  kind: Workflow
  fails:
  - 'spec.dependencies[0].spec.mlPolicy.torch.numProcPerNode: 4'
  fixed:
  - '$trainer.numProcPerNode: 4'
preflight.collision:
  kind: Workflow
  given: a ConfigMap named taken
  fails:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: taken}}'
  fixed:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: free}}'
preflight.unverified:
  kind: Workflow
  given: no permission for Gantry's account to create Services
  policy: 'preflight: {kinds: [Service]}'
  fails:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None}}'
  fixed:
  - 'spec.dependencies[1]: {apiVersion: v1, kind: ConfigMap, metadata: {name: peers}}'
fit.gpus:
  kind: Workflow
  given: nodes of 8 GPUs
  fails:
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 16'
  fixed:
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8'
fit.resources:
  kind: Workflow
  given: nodes of 192 CPUs
  fails:
  - '$trainer.resourcesPerNode.limits.cpu: 256'
  fixed:
  - '$trainer.resourcesPerNode.limits.cpu: 128'
fit.placement:
  kind: Workflow
  given: nodes with the label nvidia.com/gpu.present=true
  fails:
  - '$pod.nodeSelector: {nvidia.com/gpu.presence: "true"}'
  fixed:
  - '$pod.nodeSelector: {nvidia.com/gpu.present: "true"}'
fit.devices:
  kind: Workflow
  given: a DeviceClass nic.example.com, of which no node has a device
  fails:
  - 'spec.dependencies[1]: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: nic}, spec: {spec: {devices: {requests: [{name: nic, exactly: {deviceClassName: nic.example.com}}]}}}}'
  - '$pod.resourceClaims: [{name: network, resourceClaimTemplateName: nic}]'
  fixed:
  - '$pod.resourceClaims: ~'
fit.quota:
  kind: Workflow
  given: a ResourceQuota of 24 GPUs
  fails:
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8'
  - '$trainer.numNodes: 4'
  fixed:
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 8'
  - '$trainer.numNodes: 3'
fit.queue:
  kind: Workflow
  given: a KAI queue named org, which is the parent of one named team
  fails:
  - '$pod.schedulerName: kai-scheduler'
  - '$job.workloadMetadata.labels[kai.scheduler/queue]: org'
  fixed:
  - '$pod.schedulerName: kai-scheduler'
  - '$job.workloadMetadata.labels[kai.scheduler/queue]: team'
fit.numa:
  kind: Workflow
  given: a node with two NUMA zones of 4 GPUs, 2 of them free in each
  fails:
  - 'spec.orchestration.target: {nodeSelector: {example.com/pool: zoned}}'
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 6'
  fixed:
  - 'spec.orchestration.target: {nodeSelector: {example.com/pool: zoned}}'
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 2'
fit.node-count:
  kind: Workflow
  given: 4 target nodes
  fails:
  - '$trainer.numNodes: 8'
  fixed:
  - '$trainer.numNodes: 4'
fit.busy:
  kind: Workflow
  given: a node with two NUMA zones of 4 GPUs, 2 of them free in each
  fails:
  - 'spec.orchestration.target: {nodeSelector: {example.com/pool: zoned}}'
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 4'
  fixed:
  - 'spec.orchestration.target: {nodeSelector: {example.com/pool: zoned}}'
  - '$trainer.resourcesPerNode.limits[nvidia.com/gpu]: 2'
fit.scheduler:
  kind: Workflow
  given: no NUMA scheduler that is Available
  fails:
  - '$pod.schedulerName: topo-aware-scheduler'
  fixed:
  - '$pod.schedulerName: ~'
image.reference:
  kind: EngramTemplate
  fails:
  - 'spec.image: https://ghcr.io/acme/sender'
  fixed:
  - 'spec.image: ghcr.io/acme/sender:1.2.0'
image.mutable-tag:
  kind: EngramTemplate
  fails:
  - 'spec.image: ghcr.io/acme/sender:latest'
  fixed:
  - 'spec.image: ghcr.io/acme/sender:1.2.0'
image.registry:
  kind: EngramTemplate
  policy: 'images: {registries: [ghcr.io/acme]}'
  fails:
  - 'spec.image: ghcr.io/acme-labs/sender:1.2.0'
  fixed:
  - 'spec.image: ghcr.io/acme/sender:1.2.0'
image.digest:
  kind: EngramTemplate
  policy: 'rules: {image.digest: deny}'
  fails:
  - 'spec.image: ghcr.io/acme/sender:1.2.0'
  fixed:
  - 'spec.image: ghcr.io/acme/sender:1.2.0@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef'
image.pull:
  kind: Workflow
  given: that the nodes are amd64, and the first image is built only for arm64
  policy: |-
    rules: {image.pull: deny}
    images: {registries: [registry.example.com/acme]}
  fails:
  - '$trainer.image: registry.example.com/acme/train:1-arm64'
  fixed:
  - '$trainer.image: registry.example.com/acme/train:1'
image.signature:
  kind: EngramTemplate
  given: that COSIGN_PUB is the text of a public key, which has signed only the second image
  policy: 'images: {signatures: [{images: [registry.example.com/acme], publicKeys: [COSIGN_PUB]}]}'
  fails:
  - 'spec.image: registry.example.com/acme/sender:1.2.0'
  fixed:
  - 'spec.image: registry.example.com/acme/sender:1.2.0@sha256:DIGEST'
catalog.version:
  kind: EngramTemplate
  fails:
  - 'spec.version: "1.2"'
  fixed:
  - 'spec.version: 1.2.0'
catalog.modes:
  kind: EngramTemplate
  fails:
  - 'spec.supportedModes: [job, job]'
  fixed:
  - 'spec.supportedModes: [job, deployment]'
catalog.schema:
  kind: EngramTemplate
  fails:
  - 'spec.configSchema: {$ref: common.json}'
  fixed:
  - 'spec.configSchema: {type: object}'
catalog.schema-default:
  kind: EngramTemplate
  fails:
  - 'spec.configSchema.properties.retries: {type: integer, default: "3"}'
  fixed:
  - 'spec.configSchema.properties.retries: {type: integer, default: 3}'
catalog.schema-lint:
  kind: EngramTemplate
  fails:
  - 'spec.configSchema: {timeout: {type: string}}'
  fixed:
  - 'spec.configSchema: {properties: {timeout: {type: string}}}'
catalog.execution:
  kind: EngramTemplate
  fails:
  - 'spec.execution.timeout: 1d'
  fixed:
  - 'spec.execution.timeout: 24h'
catalog.secrets:
  kind: EngramTemplate
  fails:
  - 'spec.secretSchema: {apiKey: {mountType: file}}'
  fixed:
  - 'spec.secretSchema: {api-key: {mountType: file}}'
catalog.rbac:
  kind: EngramTemplate
  fails:
  - 'spec.execution.rbac.rules: [{apiGroups: [""], resources: [pods], verbs: ["*"]}]'
  fixed:
  - 'spec.execution.rbac.rules: [{apiGroups: [""], resources: [pods], verbs: [get, list]}]'
catalog.version-reuse:
  kind: EngramTemplate
  stored:
  - 'spec.version: 1.2.0'
  fails:
  - 'spec.image: ghcr.io/acme/sender:1.2.1'
  - 'spec.version: 1.2.0'
  fixed:
  - 'spec.image: ghcr.io/acme/sender:1.2.1'
  - 'spec.version: 1.2.1'
catalog.breaks-instances:
  kind: EngramTemplate
  given: a template chat, with an Engram that runs as a job
  fails:
  - 'metadata.name: chat'
  - 'spec.supportedModes: [deployment]'
  fixed:
  - 'metadata.name: chat'
  - 'spec.supportedModes: [job, deployment]'
catalog.in-use:
  kind: EngramTemplate
  given: a template chat that an Engram uses, and one that none does
  deletes: true
  fails:
  - 'metadata.name: chat'
  fixed:
  - 'metadata.name: unused'
instance.template:
  kind: Engram
  given: a template chat that runs as a job, with an integer setting retries and an optional secret token
  fails:
  - 'spec.templateRef.name: caht'
  fixed:
  - 'spec.templateRef.name: chat'
instance.mode:
  kind: Engram
  given: a template chat that runs as a job, with an integer setting retries and an optional secret token
  fails:
  - 'spec.mode: deployment'
  fixed:
  - 'spec.mode: job'
instance.config:
  kind: Engram
  given: a template chat that runs as a job, with an integer setting retries and an optional secret token
  fails:
  - 'spec.with: {retries: three}'
  fixed:
  - 'spec.with: {retries: 3}'
instance.secrets:
  kind: Engram
  given: a template chat that runs as a job, with an integer setting retries and an optional secret token
  fails:
  - 'spec.secrets: {tokne: chat-credentials}'
  fixed:
  - 'spec.secrets: {token: chat-credentials}'
instance.rbac:
  kind: Impulse
  fails:
  - 'spec.execution.rbac.rules: [{apiGroups: [""], resources: [pods], verbs: [get, escalate]}]'
  fixed:
  - 'spec.execution.rbac.rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]'
run.spec:
  kind: WorkloadRun
  fails:
  - 'spec.volumes: [{name: dshm, emptyDir: {}}]'
  fixed:
  - 'spec.volumes: [{name: scratch, emptyDir: {}}]'
run.catalog:
  kind: Certification
  fails:
  - 'spec.categories: [{domain: communication, variant: nccl-allreduce}]'
  fixed:
  - 'spec.categories: [{domain: communication, variant: nccl-all-reduce}]'
workload.spec:
  kind: MPIJob
  fails: []
  fixed: ['spec.mpiReplicaSpecs.Worker.replicas: 2']
fit.rollout:
  kind: Deployment
  stored: ['spec.strategy.rollingUpdate: {maxSurge: 1, maxUnavailable: 0}']
  fails:
  - 'spec.strategy.rollingUpdate: {maxSurge: 1, maxUnavailable: 0}'
  - 'spec.template.spec.containers[0].image: "nvcr.io/nvidia/tritonserver:25.08-py3"'
  fixed:
  - 'spec.strategy.rollingUpdate: {maxSurge: 0, maxUnavailable: 1}'
  - 'spec.template.spec.containers[0].image: "nvcr.io/nvidia/tritonserver:25.08-py3"'
workload.waste:
  kind: Deployment
  fails: ['spec.template.spec.containers[0].resources.limits.memory: 512m']
  fixed: ['spec.template.spec.containers[0].resources.limits.memory: 512Mi']
