# Only the group on-call starts runs that preempt others.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.priority
  kinds: [Workflow, WorkloadRun, TrainJob]
  expression: |-
    pods.all(pod, pod.spec.?priorityClassName.orValue('') in ['', 'batch']) || 'on-call' in request.userInfo.groups
  message: use the PriorityClass batch, or none
