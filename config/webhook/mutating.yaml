# The mutator fails closed: were it skipped on a re-apply, the CRD would refuse
# the unresolved workload as a change. The match conditions keep from it what
# must work in an outage, such as finalizers and labels. A server-side apply can
# drop an inline Workflow's override and change nothing but its claims, so those count as a change.
# Helm 3 and kubectl diff can drop them and change nothing at all, so their writes
# to a Workflow that was rewritten always count.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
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
      path: /mutate-workflow
  rules:
  # Generated: the kinds of /mutate-workflow, with operations [CREATE, UPDATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workflows]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-create-by-the-controller
    expression: |-
      !(request.operation == 'CREATE' && has(request.userInfo.username) &&
      request.userInfo.username in ['system:serviceaccount:nvcre:nvcre-manager'])
  - name: not-the-end-of-a-delete
    expression: |-
      request.operation != 'UPDATE' || !has(oldObject.metadata.deletionTimestamp) || object.?spec != oldObject.?spec
  - name: not-an-unchanged-replace
    expression: |-
      !(request.operation == 'UPDATE' && object.?spec == oldObject.?spec &&
      oldObject.metadata.?annotations[?'gantry.admission/record'].orValue('').contains('"mode":"annotate"') &&
      !object.metadata.?annotations[?'gantry.admission/record'].hasValue())
  - name: could-carry-a-manifest
    expression: |-
      request.operation != 'UPDATE' ||
      object.?spec != oldObject.?spec ||
      object.metadata.?annotations.orValue({}) != oldObject.metadata.?annotations.orValue({}) ||
      !oldObject.metadata.?annotations[?'gantry.admission/record'].orValue('"mode":"annotate"').contains('"mode":"annotate"') &&
      [[object, oldObject], [oldObject, object]].exists(pair,
        pair[0].metadata.?managedFields.orValue([]).exists(a,
          a.operation == 'Apply' && has(a.fieldsV1) && 'f:spec' in a.fieldsV1 &&
          !pair[1].metadata.?managedFields.orValue([]).exists(b,
            b.operation == 'Apply' && b.?manager == a.?manager &&
            has(b.fieldsV1) && b.fieldsV1[?'f:spec'] == a.fieldsV1[?'f:spec']))) ||
      oldObject.metadata.?annotations[?'gantry.admission/record'].orValue('').contains('"changed":') &&
      [dyn(request).?options.?fieldManager.orValue('')].exists(manager,
        manager == 'kubectl-client-side-apply' && dyn(request).?dryRun.orValue(false) ||
        'meta.helm.sh/release-name' in oldObject.metadata.annotations && !manager.startsWith('kubectl') &&
        object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) &&
        (manager.matches('(?i)helm') || oldObject.metadata.?managedFields.orValue([]).exists(e,
          e.?manager.orValue('') == manager &&
          e.?fieldsV1[?'f:metadata'][?'f:annotations'][?'f:meta.helm.sh/release-name'].hasValue())))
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
      path: /mutate-workflow
  rules:
  # Generated: the kinds of /mutate-workflow, with operations [CREATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workflows]
    operations: [CREATE]
  matchConditions:
  - name: a-create-by-the-controller
    expression: |-
      request.operation == 'CREATE' && has(request.userInfo.username) &&
      request.userInfo.username in ['system:serviceaccount:nvcre:nvcre-manager']
# A replace with the stored spec only loses its stamps while Gantry is down, and must not stop a sync.
- name: replaced-workflows.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: gantry-system
      path: /mutate-workflow
  rules:
  # Generated: the kinds of /mutate-workflow, with operations [UPDATE].
  - apiGroups: [nvcre.nvidia.com]
    apiVersions: [v1alpha1]
    resources: [workflows]
    operations: [UPDATE]
  matchConditions:
  - name: an-unchanged-replace
    expression: |-
      object.?spec == oldObject.?spec &&
      oldObject.metadata.?annotations[?'gantry.admission/record'].orValue('').contains('"mode":"annotate"') &&
      !object.metadata.?annotations[?'gantry.admission/record'].hasValue()
