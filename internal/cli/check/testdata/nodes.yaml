# Two nodes, of which the first has NUMA zones and a DRA device.
apiVersion: gantry.admission/v1alpha1
kind: NodeSnapshotList
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: aws-0
    labels: {example.com/pool: aws, nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {providerID: "aws:///us-east-1a/i-0"}
  status: {allocatable: {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}}
- apiVersion: topology.node.k8s.io/v1alpha2
  kind: NodeResourceTopology
  metadata: {name: aws-0}
  attributes: [{name: topologyManagerPolicy, value: single-numa-node}, {name: topologyManagerScope, value: pod}]
  zones:
  - {name: node-0, type: Node, resources: [{name: nvidia.com/gpu, capacity: 4, allocatable: 4, available: 4}]}
  - {name: node-1, type: Node, resources: [{name: nvidia.com/gpu, capacity: 4, allocatable: 4, available: 2}]}
- apiVersion: v1
  kind: Node
  metadata:
    name: aws-1
    labels: {example.com/pool: aws, nvidia.com/gpu.present: "true", nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3}
  spec: {providerID: "aws:///us-east-1a/i-1"}
  status: {allocatable: {cpu: 96, memory: 1Ti, pods: 110, nvidia.com/gpu: 8}}
- apiVersion: resource.k8s.io/v1
  kind: ResourceSlice
  metadata: {name: aws-0-nics}
  spec:
    driver: nic.example.com
    nodeName: aws-0
    pool: {name: aws-0, generation: 1, resourceSliceCount: 1}
    devices: [{name: nic-0, attributes: {speed: {int: 400}}}]
- apiVersion: resource.k8s.io/v1
  kind: DeviceClass
  metadata: {name: nic.example.com}
  spec: {selectors: [{cel: {expression: 'device.attributes["nic.example.com"].speed > 400'}}]}
