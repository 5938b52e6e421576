# No container is privileged.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.no-privileged
  kinds: [Workflow, WorkloadRun, TrainJob]
  expression: |-
    pods.all(pod,
      pod.spec.containers.all(c, !c.?securityContext.?privileged.orValue(false)) &&
      pod.spec.?initContainers.orValue([]).all(c, !c.?securityContext.?privileged.orValue(false)))
  message: remove privileged from its containers; RDMA needs only the capability IPC_LOCK
