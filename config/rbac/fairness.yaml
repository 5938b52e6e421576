# An apply holds a seat in the API server while it waits for Gantry's dry-runs.
# In the level that service accounts share, those could queue behind it.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: gantry
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 40
    # Other levels use these seats while Gantry is idle.
    lendablePercent: 75
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 100}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: gantry
spec:
  matchingPrecedence: 950
  priorityLevelConfiguration:
    name: gantry
  distinguisherMethod:
    type: ByNamespace
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: gantry
        namespace: gantry-system
    resourceRules:
    - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
    nonResourceRules:
    - {nonResourceURLs: ["*"], verbs: ["*"]}
