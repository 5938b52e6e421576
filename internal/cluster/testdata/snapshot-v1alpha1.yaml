apiVersion: gantry.admission/v1alpha1
items:
- apiVersion: v1
  facts:
    gpuArchitecture: h100
    gpuSource: allocatable
    gpus: 8
    instanceID: render
    name: aws-0
    platform: aws
    provider: aws
    providerID: aws://synthetic/render
  kind: Node
  metadata:
    labels:
      example.com/pool: aws
      kubernetes.io/hostname: aws-0
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
    name: aws-0
  spec:
    providerID: aws://synthetic/render
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    allocatable:
      nvidia.com/gpu: "8"
- apiVersion: v1
  facts:
    gpuArchitecture: b200
    gpuSource: dra
    gpus: 1
    instanceID: dra-0
    name: dra-0
    numaPolicy: single-numa-node
    numaScope: pod
    platform: gcp
    provider: gce
    providerID: gce://project/us-central1-a/dra-0
    serials:
      chassis-count: "1"
      gpu-0: "1650924060039"
  kind: Node
  metadata:
    labels:
      gpuid.github.com/chassis-count: "1"
      gpuid.github.com/gpu-0: "1650924060039"
      nvidia.com/gpu.present: "true"
    name: dra-0
  spec:
    providerID: gce://project/us-central1-a/dra-0
    taints:
    - effect: NoSchedule
      key: nvidia.com/gpu
      value: present
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status: {}
- apiVersion: v1
  facts:
    gpuArchitecture: gb200
    gpuSource: allocatable
    gpus: 4
    instanceID: render
    name: gcp-0
    platform: gcp
    provider: gce
    providerID: gce://synthetic/render
  kind: Node
  metadata:
    labels:
      example.com/pool: gcp
      kubernetes.io/hostname: gcp-0
      nvidia.com/gpu.present: "true"
      nvidia.com/gpu.product: NVIDIA-GB200
    name: gcp-0
  spec:
    providerID: gce://synthetic/render
    taints:
    - effect: NoSchedule
      key: node.kubernetes.io/not-ready
  status:
    allocatable:
      nvidia.com/gpu: "4"
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata:
    name: dra-0-gpus
  spec:
    devices:
    - attributes:
        productName:
          string: NVIDIA B200
        type:
          string: gpu
      name: gpu-0
    driver: gpu.nvidia.com
    nodeName: dra-0
    pool:
      generation: 1
      name: dra-0
      resourceSliceCount: 1
- apiVersion: topology.node.k8s.io/v1alpha2
  attributes:
  - name: topologyManagerPolicy
    value: single-numa-node
  - name: topologyManagerScope
    value: pod
  kind: NodeResourceTopology
  metadata:
    generation: 1
    name: dra-0
  zones:
  - name: node-0
    resources:
    - allocatable: "16"
      available: "8"
      capacity: "16"
      name: cpu
    type: Node
- apiVersion: nodetopology.openshift.io/v1
  kind: NUMAResourcesScheduler
  metadata:
    generation: 1
    name: numaresourcesscheduler
  spec:
    imageSpec: example.com/scheduler:1
kind: NodeSnapshotList
