# Every run names who pays for it. The Workflows that the controller makes are covered by their owner's label.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.cost-center
  kinds: [Workflow, WorkloadRun, Certification, TrainJob]
  expression: |-
    object.metadata.?labels['cost-center'].orValue('') != '' ||
    has(object.metadata.ownerReferences) && request.userInfo.username == 'system:serviceaccount:nvcre:nvcre-manager'
  message: add the label cost-center, with the number of your team's budget
  path: metadata.labels
