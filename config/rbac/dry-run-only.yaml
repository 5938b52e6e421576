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
  # kustomize cannot put a namespace into an expression, so a moved account is known by the
  # mark in its ClusterRole. An administrator, who may do everything, does not count as marked.
  - name: gantry-writes-for-real
    expression: |-
      (request.userInfo.?username.orValue('') == 'system:serviceaccount:gantry-system:gantry' ||
        request.userInfo.?username.orValue('').matches('^system:serviceaccount:[^:]+:gantry$') &&
        authorizer.group('gantry.admission').resource('accounts').name('gantry').check('hold').allowed() &&
        !authorizer.group('gantry.admission').resource('accounts').check('hold').allowed()) &&
      (!(has(request.dryRun) && request.dryRun) ||
        request.resource.resource == 'podtemplates' && has(request.name) && request.name == 'gantry-guard-probe')
  variables:
  - name: resource
    expression: |-
      request.resource.resource + (has(request.subResource) && request.subResource != '' ? '/' + request.subResource : '') +
      (request.resource.group == '' ? '' : '.' + request.resource.group)
  - name: atHome
    expression: has(request.namespace) && request.namespace == request.userInfo.username.split(':')[2]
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
      variables.resource == 'events' && request.operation != 'DELETE' &&
        [object, oldObject].all(event, event == null || event.?source.?component.orValue('') == 'gantry') ||
      variables.atHome && (
        variables.resource in ['leases.coordination.k8s.io', 'events', 'events.events.k8s.io', 'issuers.cert-manager.io', 'certificates.cert-manager.io'] ||
        variables.resource == 'configmaps' && request.name in ['gantry-last-policy', 'gantry-refusals'] ||
        variables.resource == 'secrets' && request.name == 'gantry-serving-cert' && object.type in ['Opaque', 'kubernetes.io/tls'])
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: gantry-dry-run-only
spec:
  policyName: gantry-dry-run-only
  validationActions: [Deny]
