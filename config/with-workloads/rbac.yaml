apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry-workloads
rules:
# The audit watches these kinds once it may.
# Generated: the kinds of /*, with verbs [get, list, watch].
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [get, list, watch]
- apiGroups: [leaderworkerset.x-k8s.io]
  resources: [leaderworkersets]
  verbs: [get, list, watch]
- apiGroups: [kubeflow.org]
  resources: [mpijobs]
  verbs: [get, list, watch]
- apiGroups: [kubeflow.org]
  resources: [pytorchjobs]
  verbs: [get, list, watch]
- apiGroups: [ray.io]
  resources: [rayclusters, rayjobs, rayservices]
  verbs: [get, list, watch]

# Whether an update is a rollback, and whether a pod's owner exists.
- apiGroups: [apps]
  resources: [replicasets, controllerrevisions]
  verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry-workloads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry-workloads}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
