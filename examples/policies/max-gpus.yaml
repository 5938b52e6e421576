# One job takes at most the GPUs that its namespace's label gpus-per-job allows, or else 16.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.max-gpus
  kinds: [Workflow, WorkloadRun, TrainJob]
  expression: run.gpus <= int(namespaceObject.metadata.?labels['gpus-per-job'].orValue('16'))
  messageExpression: |-
    'asks for ' + string(run.gpus) + ' GPUs; ask for at most ' + namespaceObject.metadata.?labels['gpus-per-job'].orValue('16')
