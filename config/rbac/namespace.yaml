apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gantry
  namespace: gantry-system
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [gantry-serving-cert]
  verbs: [get, list, watch]

# The last good policy, and the counts of refusals.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [gantry-last-policy, gantry-refusals]
  verbs: [get, update]

# Whether replicas of an earlier release run.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]

# Leader election.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [gantry]
  verbs: [get, update]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gantry
  namespace: gantry-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gantry}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
