# The controller would find this slip only after the test has run.
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Certification
metadata:
  name: bad-threshold
spec:
  target:
    nodeSelector:
      example.com/pool: aws
  categories:
  - {domain: communication, variant: nccl-all-reduce}
  thresholds:
    busBandwidthGBps: "300"
