# One job takes at most 16 nodes, whatever its overrides and its runtime say.
apiVersion: gantry.admission/v1alpha1
kind: Policy
custom:
- id: custom.max-nodes
  kinds: [Workflow, WorkloadRun, TrainJob]
  expression: run.nodes <= 16
  messageExpression: "'asks for ' + string(run.nodes) + ' nodes; ask for at most 16'"
