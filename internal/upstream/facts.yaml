# What is compiled into NVIDIA's Cluster Readiness Engine, and no API lists. It changes from week
# to week, and anyone may build a controller with more, so nothing in this file ever denies.
#
# "where" selects by platforms, architectures and fabric. One that is left out selects all.
release: v0.11.0

# Each key of a threshold, and the field that switches its measurement on.
metrics:
  busBandwidthGBps: bandwidthMeasurement
  algBandwidthGBps: bandwidthMeasurement
  goodputRatio: goodputMeasurement
  avgTFLOPsPerGPU: goodputMeasurement
  avgStepTimeSec: goodputMeasurement

# The defaults of gpusPerNode and mlnxPerNode. The last row that selects a node holds.
hardware:
- {gpus: 4, nics: 0}
- {gpus: 8, nics: 8, where: {architectures: [a100, h100, h200, b200, b300, l40s]}}
- {gpus: 8, nics: 4, where: {architectures: [l40]}}
- {gpus: 8, nics: 0, where: {architectures: [rtxpro6000]}}
- {gpus: 4, nics: 8, where: {architectures: [gb200, gb300]}}
- {gpus: 4, nics: 2, where: {platforms: [oci], architectures: [l40s]}}
- {gpus: 4, nics: 0, where: {platforms: [oci], architectures: [gb200]}}
- {gpus: 4, nics: 4, where: {platforms: [oci, nscale], architectures: [gb300]}}

# Where the runs of either kind need a ComputeDomain.
computeDomains: {architectures: [gb200, gb300]}

workloadRun:
  env:
  - {name: NCCL_DEBUG, value: INFO}
  - {name: NCCL_DEBUG_SUBSYS, value: "NET,INIT"}
  - {name: NCCL_NVLS_ENABLE, value: "1"}
  - {name: NCCL_CUMEM_ENABLE, value: "1"}
  - {name: NCCL_NET_GDR_C2C, value: "1"}
  - {name: NCCL_NET_GDR_LEVEL, value: PHB}
  - {name: NCCL_P2P_NET_CHUNKSIZE, value: "2097152"}
  - {name: NCCL_SHM_DISABLE, value: "1"}
  mpiCapabilities: [IPC_LOCK, SYS_CHROOT]

  # What the built-in overrides give the workers. All rows that select a node hold.
  # An amount is a number, "gpus", "half of the gpus", "nics", or "what every node has".
  additions:
  - where: {platforms: [aws], architectures: [h100]}
    resources: {vpc.amazonaws.com/efa: 32}
    capabilities: [IPC_LOCK]
  - where: {platforms: [aws], architectures: [b300]}
    resources: {vpc.amazonaws.com/efa: 16}
    capabilities: [IPC_LOCK]
  - where: {platforms: [aws], architectures: [gb200]}
    resources: {vpc.amazonaws.com/efa: 4}
    capabilities: [IPC_LOCK]
  - where: {platforms: [aws], architectures: [gb300], fabric: efa}
    resources: {vpc.amazonaws.com/efa: what every node has}
    capabilities: [IPC_LOCK]
  - where: {platforms: [aws], architectures: [gb300], fabric: roce}
    claims: [{name: roce, deviceClass: roce.networking.k8s.aws, count: 8}]
  - where: {platforms: [aws], architectures: [rtxpro6000]}
    resources: {vpc.amazonaws.com/efa: half of the gpus}
    capabilities: [IPC_LOCK]
    gpuRequest: gpusPerNode
  - where: {platforms: [aws], architectures: [gb200, gb300]}
    topologyKey: topology.k8s.aws/network-node-layer-1
  - where: {platforms: [azure], architectures: [gb200, gb300]}
    topologyKey: kubernetes.azure.com/ppg
  - where: {platforms: [azure, togetherai]}
    requestsNICs: true
    nicResource: nvidia.com/mlnxnics
  - where: {platforms: [gcp], architectures: [gb200, gb300]}
    resources:
      networking.gke.io.networks/rdma-0: 1
      networking.gke.io.networks/rdma-1: 1
      networking.gke.io.networks/rdma-2: 1
      networking.gke.io.networks/rdma-3: 1
    topologyKey: cloud.google.com/gce-topology-block
    tolerations:
    - &gpu {key: nvidia.com/gpu, operator: Equal, value: present, effect: NoSchedule}
    - &arm {key: kubernetes.io/arch, operator: Equal, value: arm64, effect: NoSchedule}
  - where: {platforms: [gcp], architectures: [rtxpro6000]}
    tolerations: [*gpu]
  - where: {platforms: [mistral], architectures: [gb300]}
    resources: {rdma/ib: 1}
    tolerations: [*gpu, *arm]
  # With no nicResourceName the controller picks a resource that every node has, or none.
  - where: {platforms: [onprem], architectures: [gb200, gb300]}
    requestsNICs: true
    tolerations: [*gpu, *arm]
  - where: {platforms: [onprem], architectures: [b200, b300]}
    requestsNICs: true
    tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  - where: {platforms: [nscale], architectures: [b200, gb300]}
    gpuRequest: none
    claims:
    - {name: gpu, deviceClass: gpu.nvidia.com, count: gpus}
    - {name: rdma, deviceClass: rdma.nscale.com, count: nics}
    tolerations: [*gpu, *arm]

certification:
  # The last row that selects a node holds.
  topologyKeys:
  - {key: nvidia.com/gpu.clique}
  - {key: topology.nks.nscale.com/accelerator-domain, where: {platforms: [nscale], architectures: [gb300]}}
  # Where the categories that go by the hardware keep each job within one domain of that key.
  groupedByHardware: {architectures: [gb200, gb300]}

  training:
    requests: {cpu: 64, memory: 500Gi}
    limits: {cpu: 128, memory: 800Gi}
    # There the workers ask for this, whatever the Certification says.
    fixed:
      where: {platforms: [aws], architectures: [h100]}
      requests: {cpu: 128, memory: 1200Gi}

  # measures is the measurement whose thresholds a category judges. The others judge none.
  # grouping is "intra-rack" where only that testScale uses the topology key, and "hardware" as above.
  # privilege is what keeps its pods out of the baseline profile of Pod Security.
  categories:
    communication/nccl-all-reduce: &collective
      measures: bandwidthMeasurement
      grouping: intra-rack
      computeDomain: true
      privilege: add the capability IPC_LOCK
    communication/nccl-all-gather: *collective
    communication/nccl-alltoall: *collective
    communication/nccl-loopback: &loopback
      measures: bandwidthMeasurement
      computeDomain: true
    communication/nccl-loopback-nvswitch: *loopback
    diagnostics/dcgm-level4: &dcgm
      grouping: hardware
      privilege: use the host's network
    training/nemotron5-8b:
      grouping: hardware
      computeDomain: true
      # A job needs at least minimumGPUs, in a multiple of its architecture's divisor.
      model: {minimumGPUs: 4, divisor: 1, divisors: {a100: 8, h100: 2, l40: 4, l40s: 4, rtxpro6000: 4}}
    training/nemotron5-56b:
      grouping: hardware
      computeDomain: true
      model: {minimumGPUs: 32, divisor: 4, divisors: {a100: 8, h100: 8}}
    # These are in upstream's source, and in no release notes.
    diagnostics/dcgm-level1: *dcgm
    diagnostics/dcgm-level2: *dcgm
    diagnostics/dcgm-level3: *dcgm
    compute/cutlass-gemm:
      grouping: hardware
