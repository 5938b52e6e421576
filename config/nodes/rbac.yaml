apiVersion: v1
kind: ServiceAccount
metadata:
  name: gantry-nodes
  namespace: gantry-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry-nodes
rules:
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, patch]
# No API has this. It marks the account for its admission policy, in whatever namespace an overlay puts it.
- apiGroups: [gantry.admission]
  resources: [accounts]
  resourceNames: [gantry-nodes]
  verbs: [hold]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry-nodes
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry-nodes}
subjects:
- kind: ServiceAccount
  name: gantry-nodes
  namespace: gantry-system
---
# RBAC cannot say "its own node" or "only these keys".
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gantry-nodes
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
  matchConditions:
  - name: the-daemonset
    expression: |-
      request.userInfo.?username.orValue('') == 'system:serviceaccount:gantry-system:gantry-nodes' ||
      request.userInfo.?username.orValue('').matches('^system:serviceaccount:[^:]+:gantry-nodes$') &&
      authorizer.group('gantry.admission').resource('accounts').name('gantry-nodes').check('hold').allowed() &&
      !authorizer.group('gantry.admission').resource('accounts').check('hold').allowed()
  validations:
  - message: a pod of gantry-nodes may change only its own node
    expression: |-
      !has(request.userInfo.extra) || !('authentication.kubernetes.io/node-name' in request.userInfo.extra) ||
      request.userInfo.extra['authentication.kubernetes.io/node-name'] == [object.metadata.name]
  - message: gantry-nodes may change only the serial labels and the device annotation
    expression: |-
      object.spec == oldObject.spec &&
      [[object, oldObject], [oldObject, object]].all(pair,
        pair[0].metadata.?labels.orValue({}).all(key,
          key.startsWith('gpuid.github.com/') || pair[1].metadata.?labels[?key] == pair[0].metadata.?labels[?key]) &&
        pair[0].metadata.?annotations.orValue({}).all(key,
          key == 'KubeDevice/DeviceInfo' || pair[1].metadata.?annotations[?key] == pair[0].metadata.?annotations[?key]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gantry-nodes
spec:
  policyName: gantry-nodes
  validationActions: [Deny]
