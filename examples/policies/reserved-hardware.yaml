# GB200 nodes are for the namespaces that have the label gb200: allowed.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.reserved-hardware
  kinds: [Workflow, WorkloadRun, Certification]
  expression: facts.gpuArchitecture != 'gb200' || namespaceObject.metadata.?labels['gb200'].orValue('') == 'allowed'
  message: GB200 nodes are reserved; target other nodes, or ask the platform team
