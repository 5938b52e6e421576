# The audit watches these kinds once it may.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry-trainer
rules:
# Generated: the kinds of /*, with verbs [get, list, watch].
- apiGroups: [trainer.kubeflow.org]
  resources: [trainjobs, trainingruntimes, clustertrainingruntimes]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry-trainer
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry-trainer}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
