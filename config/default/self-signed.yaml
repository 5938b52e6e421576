apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gantry-self-signed
  namespace: gantry-system
rules:
# RBAC cannot limit a create to one name. The policy gantry-dry-run-only does.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [gantry-serving-cert]
  verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gantry-self-signed
  namespace: gantry-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gantry-self-signed}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
