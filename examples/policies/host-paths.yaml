# Of a node's own disks, pods mount only the scratch space.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.host-paths
  kinds: [Workflow, WorkloadRun, TrainJob]
  expression: |-
    pods.all(pod, pod.spec.?volumes.orValue([]).all(volume,
      !has(volume.hostPath) || volume.hostPath.path.matches('^/mnt/scratch(/|$)')))
  message: mount only host paths below /mnt/scratch, or use a PersistentVolumeClaim
