# Every run waits its turn in a Kueue queue. Each kind has its own place for the label.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.queue-of-workflow
  kinds: [Workflow]
  expression: object.spec.jobTemplate.spec.?workloadMetadata.?labels['kueue.x-k8s.io/queue-name'].hasValue()
  message: add the label kueue.x-k8s.io/queue-name, with the name of your LocalQueue
  path: spec.jobTemplate.spec.workloadMetadata.labels
- id: custom.queue-of-run
  kinds: [WorkloadRun, Certification]
  expression: object.spec.?workloadMetadata.?labels['kueue.x-k8s.io/queue-name'].hasValue()
  message: add the label kueue.x-k8s.io/queue-name, with the name of your LocalQueue
  path: spec.workloadMetadata.labels
- id: custom.queue-of-trainjob
  kinds: [TrainJob]
  expression: object.metadata.?labels['kueue.x-k8s.io/queue-name'].hasValue()
  message: add the label kueue.x-k8s.io/queue-name, with the name of your LocalQueue
  path: metadata.labels
