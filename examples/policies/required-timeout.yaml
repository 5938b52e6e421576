# A job that hangs gives its GPUs back within a day.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.timeout
  kinds: [Workflow]
  expression: |-
    object.spec.orchestration.?execution.?timeoutPerJob.hasValue() &&
    duration(object.spec.orchestration.execution.timeoutPerJob) <= duration('24h')
  message: set a timeout of at most 24h
  path: spec.orchestration.execution.timeoutPerJob
