# Three tests of NVIDIA's catalog, which run one after another on a pool.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Certification
metadata:
  name: new-racks
spec:
  target:
    nodeSelector:
      example.com/pool: aws
  categories:
  - {domain: diagnostics, variant: dcgm-level4}
  - domain: communication
    variant: nccl-all-reduce
    options:
      thresholds:
        busBandwidthGBps: value >= 300
  - domain: training
    variant: nemotron5-8b
    options:
      nodesPerJob: 2
