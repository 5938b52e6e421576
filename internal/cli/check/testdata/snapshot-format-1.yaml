apiVersion: gantry.admission/v1alpha1
format: 1
items:
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ClusterQueue
  metadata:
    name: research
  spec:
    namespaceSelector: {}
    resourceGroups:
    - coveredResources:
      - nvidia.com/gpu
      - cpu
      - memory
      flavors:
      - name: h100
        resources:
        - name: nvidia.com/gpu
          nominalQuota: 24
        - name: cpu
          nominalQuota: 576
        - name: memory
          nominalQuota: 6Ti
- apiVersion: trainer.kubeflow.org/v1alpha1
  kind: ClusterTrainingRuntime
  metadata:
    name: torch-distributed
  spec:
    mlPolicy:
      torch: {}
    template:
      spec:
        replicatedJobs:
        - name: node
          replicas: 1
          template:
            metadata:
              labels:
                trainer.kubeflow.org/trainjob-ancestor-step: trainer
            spec:
              template:
                spec:
                  containers:
                  - image: nvcr.io/nvidia/pytorch:25.06-py3
                    name: node
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: LocalQueue
  metadata:
    name: research
    namespace: default
  spec:
    clusterQueue: research
- apiVersion: v1
  kind: Namespace
  metadata:
    labels:
      kubernetes.io/metadata.name: default
    name: default
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      example.com/pool: aws
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: aws-0
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    name: aws-0
  spec:
    providerID: aws://synthetic/render
  status:
    allocatable:
      cpu: "192"
      ephemeral-storage: 4Ti
      memory: 2Ti
      nvidia.com/gpu: "8"
      pods: "110"
      vpc.amazonaws.com/efa: "32"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      example.com/pool: aws
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: aws-1
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    name: aws-1
  spec:
    providerID: aws://synthetic/render
  status:
    allocatable:
      cpu: "192"
      ephemeral-storage: 4Ti
      memory: 2Ti
      nvidia.com/gpu: "8"
      pods: "110"
      vpc.amazonaws.com/efa: "32"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      example.com/pool: aws
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: aws-2
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    name: aws-2
  spec:
    providerID: aws://synthetic/render
  status:
    allocatable:
      cpu: "192"
      ephemeral-storage: 4Ti
      memory: 2Ti
      nvidia.com/gpu: "8"
      pods: "110"
      vpc.amazonaws.com/efa: "32"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      example.com/pool: aws
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: aws-3
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    name: aws-3
  spec:
    providerID: aws://synthetic/render
  status:
    allocatable:
      cpu: "192"
      ephemeral-storage: 4Ti
      memory: 2Ti
      nvidia.com/gpu: "8"
      pods: "110"
      vpc.amazonaws.com/efa: "32"
- apiVersion: v1
  kind: Node
  metadata:
    labels:
      example.com/pool: gcp
      kubernetes.io/arch: arm64
      kubernetes.io/hostname: gcp-0
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-GB200
    name: gcp-0
  spec:
    providerID: gce://synthetic/render
  status:
    allocatable:
      cpu: "192"
      ephemeral-storage: 4Ti
      memory: 2Ti
      nvidia.com/gpu: "4"
      pods: "110"
- apiVersion: gantry.admission/v1alpha1
  kind: PodAdmission
  metadata:
    name: default
  spec: {}
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata:
    name: system-cluster-critical
  preemptionPolicy: PreemptLowerPriority
  value: 2000000000
- apiVersion: scheduling.k8s.io/v1
  kind: PriorityClass
  metadata:
    name: system-node-critical
  preemptionPolicy: PreemptLowerPriority
  value: 2000001000
- apiVersion: kueue.x-k8s.io/v1beta2
  kind: ResourceFlavor
  metadata:
    name: h100
  spec:
    nodeLabels:
      example.com/pool: aws
kind: ClusterSnapshotList
kinds:
  AdmissionCheck.kueue.x-k8s.io: listed
  CSIDriver.storage.k8s.io: listed
  Certification.nvcre.nvidia.com: served
  ClusterQueue.kueue.x-k8s.io: listed
  ClusterTrainingRuntime.trainer.kubeflow.org: listed
  Cohort.kueue.x-k8s.io: listed
  ComputeClass.cloud.google.com: not-served
  ComputeDomain.resource.nvidia.com: served
  ConfigMap: listed
  DaemonSet.apps: listed
  DeviceClass.resource.k8s.io: listed
  Engram.bubustack.io: served
  EngramTemplate.catalog.bubustack.io: listed
  Impulse.bubustack.io: served
  ImpulseTemplate.catalog.bubustack.io: listed
  Job.nvcre.nvidia.com: served
  JobSet.jobset.x-k8s.io: served
  LeaderWorkerSet.leaderworkerset.x-k8s.io: served
  LimitRange: listed
  LocalQueue.kueue.x-k8s.io: listed
  LogProfile.nvcre.nvidia.com: listed
  MPIJob.kubeflow.org: served
  Namespace: listed
  NodeOverlay.karpenter.sh: not-served
  NodePool.karpenter.sh: not-served
  PersistentVolume: listed
  PersistentVolumeClaim: listed
  PodGroup.scheduling.volcano.sh: not-served
  PodGroup.scheduling.x-k8s.io: not-served
  PriorityClass.scheduling.k8s.io: listed
  ProvisioningRequestConfig.kueue.x-k8s.io: not-served
  PyTorchJob.kubeflow.org: served
  Queue.scheduling.run.ai: not-served
  Queue.scheduling.volcano.sh: not-served
  RayCluster.ray.io: served
  RayJob.ray.io: served
  RayService.ray.io: served
  ResourceClaimTemplate.resource.k8s.io: listed
  ResourceFlavor.kueue.x-k8s.io: listed
  ResourceQuota: listed
  ResourceSlice.resource.k8s.io: listed
  RuntimeClass.node.k8s.io: listed
  ServiceAccount: listed
  StorageClass.storage.k8s.io: listed
  Topology.kueue.x-k8s.io: listed
  TrainJob.trainer.kubeflow.org: served
  TrainingRuntime.trainer.kubeflow.org: listed
  Workflow.nvcre.nvidia.com: served
  WorkloadPriorityClass.kueue.x-k8s.io: listed
  WorkloadRun.nvcre.nvidia.com: served
