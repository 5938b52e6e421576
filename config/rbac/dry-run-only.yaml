# RBAC has no permission for dry-runs alone. This policy refuses every real
# write by Gantry's account, except to its own few objects. It also refuses the
# dry-run of one PodTemplate, by which the server sees that it holds.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: gantry-dry-run-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: ["*"]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: ["*/*"]
  matchConditions:
  - name: gantry-writes-for-real
    expression: |-
      request.userInfo.username == 'system:serviceaccount:gantry-system:gantry' &&
      (!(has(request.dryRun) && request.dryRun) ||
        request.resource.resource == 'podtemplates' && has(request.name) && request.name == 'gantry-guard-probe')
  variables:
  - name: resource
    expression: |-
      request.resource.resource + (has(request.subResource) && request.subResource != '' ? '/' + request.subResource : '') +
      (request.resource.group == '' ? '' : '.' + request.resource.group)
  - name: atHome
    expression: has(request.namespace) && request.namespace == 'gantry-system'
  validations:
  - message: Gantry's account may only dry-run this
    reason: Forbidden
    expression: |-
      variables.resource in [
        'engramtemplates/status.catalog.bubustack.io', 'impulsetemplates/status.catalog.bubustack.io',
        'reports.openreports.io', 'clusterreports.openreports.io'] ||
      variables.resource in [
        'mutatingwebhookconfigurations.admissionregistration.k8s.io',
        'validatingwebhookconfigurations.admissionregistration.k8s.io'] && request.name == 'gantry' ||
      variables.atHome && (
        variables.resource in ['leases.coordination.k8s.io', 'events', 'events.events.k8s.io', 'issuers.cert-manager.io', 'certificates.cert-manager.io'] ||
        variables.resource == 'secrets' && request.name == 'gantry-serving-cert' && object.type in ['Opaque', 'kubernetes.io/tls'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gantry-dry-run-only
spec:
  policyName: gantry-dry-run-only
  validationActions: [Deny]
