apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: gantry
webhooks:
- name: workflows.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-workflow
  rules:
  # Generated: the kinds of /validate-workflow, with operations [CREATE, UPDATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workflows]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-create-by-the-controller
    expression: |-
      !(request.operation == 'CREATE' && has(request.userInfo.username) &&
      request.userInfo.username in ['system:serviceaccount:nvcre:nvcre-manager'])
  - name: spec-changes
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec
# The Workflow controller does not retry, and one failed create ends a whole Certification.
- name: controller-workflows.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-workflow
  rules:
  # Generated: the kinds of /validate-workflow, with operations [CREATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workflows]
    operations: [CREATE]
  matchConditions:
  - name: a-create-by-the-controller
    expression: |-
      request.operation == 'CREATE' && has(request.userInfo.username) &&
      request.userInfo.username in ['system:serviceaccount:nvcre:nvcre-manager']
- name: catalog.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-catalog
  rules:
  # Generated: the kinds of /validate-catalog, with operations [CREATE, UPDATE].
  - apiGroups: [catalog.bubustack.io]
    apiVersions: [v1alpha1]
    resources: [engramtemplates, impulsetemplates]
    operations: [CREATE, UPDATE]
  - apiGroups: [bubustack.io]
    apiVersions: [v1alpha1]
    resources: [engrams, impulses]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: spec-changes
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec
# A delete must work while Gantry is down.
- name: template-deletes.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-catalog
  rules:
  - apiGroups: [catalog.bubustack.io]
    apiVersions: [v1alpha1]
    operations: [DELETE]
    resources: [engramtemplates, impulsetemplates]
# Their specs cannot be changed, so only a create needs all the checks.
- name: runs.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-run
  rules:
  # Generated: the kinds of /validate-run, with operations [CREATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workloadruns, certifications]
    operations: [CREATE]
# A policy's own rules may read labels and annotations. An edit of those must work while Gantry is down.
- name: workflow-metadata.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-workflow
  rules:
  # Generated: the kinds of /validate-workflow, with operations [UPDATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workflows]
    operations: [UPDATE]
  matchConditions:
  - name: only-labels-or-annotations-change
    expression: |-
      object.?spec == oldObject.?spec &&
      ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
- name: catalog-metadata.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-catalog
  rules:
  # Generated: the kinds of /validate-catalog, with operations [UPDATE].
  - apiGroups: [catalog.bubustack.io]
    apiVersions: [v1alpha1]
    resources: [engramtemplates, impulsetemplates]
    operations: [UPDATE]
  - apiGroups: [bubustack.io]
    apiVersions: [v1alpha1]
    resources: [engrams, impulses]
    operations: [UPDATE]
  matchConditions:
  - name: only-labels-or-annotations-change
    expression: |-
      object.?spec == oldObject.?spec &&
      ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
- name: run-metadata.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-run
  rules:
  # Generated: the kinds of /validate-run, with operations [UPDATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workloadruns, certifications]
    operations: [UPDATE]
  matchConditions:
  - name: only-labels-or-annotations-change
    expression: |-
      object.?spec == oldObject.?spec &&
      ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
# Refuses a policy that would not load. It fails open, so that a policy can be mended while Gantry is down.
- name: policy.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /validate-policy
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: gantry-system
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [configmaps]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: the-policy
    expression: request.?name.orValue('') == 'gantry-policy'
