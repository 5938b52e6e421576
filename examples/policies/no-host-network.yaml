# No pod shares the node's network, processes or IPC.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.no-host-network
  kinds: [Workflow, WorkloadRun, TrainJob]
  expression: |-
    pods.all(pod, !pod.spec.?hostNetwork.orValue(false) && !pod.spec.?hostPID.orValue(false) && !pod.spec.?hostIPC.orValue(false))
  message: remove hostNetwork, hostPID and hostIPC from its pods
