apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry-read-secrets
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry-read-secrets
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry-read-secrets}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
