apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gantry-cert-manager
  namespace: gantry-system
rules:
- apiGroups: [cert-manager.io]
  resources: [issuers, certificates]
  verbs: [create]
- apiGroups: [cert-manager.io]
  resources: [issuers, certificates]
  resourceNames: [gantry-selfsigned, gantry-ca, gantry-serving]
  verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gantry-cert-manager
  namespace: gantry-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gantry-cert-manager}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: gantry-system
