{{- /* Generated from config/ by make generate. install.yaml applies the values. */}}
{{- define "gantry.install" }}
---
# The server writes the data of these two. The manifests have none, so that applying them again leaves it alone.

# The last policy that loaded. A replica starts with it if gantry-policy is broken.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gantry-last-policy
  namespace: {{ .Release.Namespace }}
---
# The counts that `gantry refusals` shows.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gantry-refusals
  namespace: {{ .Release.Namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
  labels:
    app.kubernetes.io/name: gantry
spec:
  selector:
    app.kubernetes.io/name: gantry
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: metrics, port: 8080, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gantry
rules:
# Facts about nodes, and the labels that a policy's scopes select by.
- apiGroups: [""]
  resources: [nodes, namespaces]
  verbs: [get, list, watch]
- apiGroups: [resource.k8s.io]
  resources: [resourceslices]
  verbs: [list, watch]
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [list, watch]
- apiGroups: [nodetopology.openshift.io]
  resources: [numaresourcesschedulers]
  verbs: [get, list, watch]

# The schema that says which fields exist and which are fixed.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  resourceNames: [workflows.nvcre.nvidia.com]
  verbs: [get, list, watch]

# What is in use on the nodes now. Without these, that is not checked.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaims]
  verbs: [get, list, watch]

# Whether what a run refers to exists, and what is nearest to a name that does not.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get]
- apiGroups: [""]
  resources: [persistentvolumeclaims, persistentvolumes, serviceaccounts]
  verbs: [get, list]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainingruntimes, clustertrainingruntimes]
  verbs: [get, list]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses, csidrivers]
  verbs: [get, list]
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, resourceclaimtemplates]
  verbs: [get, list]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [get, list]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [get, list]
- apiGroups: [nvcre.nvidia.com]
  resources: [logprofiles]
  verbs: [get, list]

# Quotas and queues, and whether a policy that refuses a dry-run goes by who asks.
- apiGroups: [""]
  resources: [resourcequotas, limitranges]
  verbs: [list]
- apiGroups: [kueue.x-k8s.io]
  resources: [localqueues, clusterqueues, cohorts, resourceflavors, topologies, admissionchecks, provisioningrequestconfigs, workloadpriorityclasses, workloads]
  verbs: [get, list]
- apiGroups: [apps]
  resources: [deployments]
  resourceNames: [kueue-controller-manager]
  verbs: [get]
- apiGroups: [scheduling.run.ai, scheduling.volcano.sh]
  resources: [queues]
  verbs: [get, list]
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies]
  verbs: [get]

# The nodes that could come, and the room that DaemonSets would take on them.
- apiGroups: [karpenter.sh]
  resources: [nodepools, nodeclaims, nodeoverlays]
  verbs: [list]
- apiGroups: [cloud.google.com]
  resources: [computeclasses]
  verbs: [list]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [cluster-autoscaler-status]
  verbs: [list]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list]

# Whether the Workflow controller may work in a run's namespace.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]

# A dry-run needs the right to create. The policy gantry-dry-run-only refuses the real thing.
- apiGroups: [""]
  resources: [configmaps, persistentvolumeclaims, pods, podtemplates]
  verbs: [create]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create]
- apiGroups: [jobset.x-k8s.io]
  resources: [jobsets]
  verbs: [create]
- apiGroups: [trainer.kubeflow.org]
  resources: [trainingruntimes, trainjobs]
  verbs: [create]
- apiGroups: [resource.k8s.io]
  resources: [resourceclaimtemplates]
  verbs: [create]
- apiGroups: [resource.nvidia.com]
  resources: [computedomains]
  verbs: [create]
- apiGroups: [nvcre.nvidia.com]
  resources: [jobs]
  verbs: [create]

# The watches of the catalog and the audit.
# Generated: the kinds of /*, with verbs [get, list, watch].
- apiGroups: [nvcre.nvidia.com]
  resources: [workflows, workloadruns, certifications]
  verbs: [get, list, watch]
- apiGroups: [catalog.bubustack.io]
  resources: [engramtemplates, impulsetemplates]
  verbs: [get, list, watch]
- apiGroups: [bubustack.io]
  resources: [engrams, impulses]
  verbs: [get, list, watch]

# The catalog's status, for --catalog-status.
- apiGroups: [catalog.bubustack.io]
  resources: [engramtemplates/status, impulsetemplates/status]
  verbs: [update]

# The audit's reports.
- apiGroups: [openreports.io]
  resources: [reports, clusterreports]
  verbs: [get, create, update, delete]

# The webhooks' secret paths, and their CA bundles.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [gantry]
  verbs: [get, list, watch, update]

# Denials, in the object's namespace.
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]

# No API has this. It marks the account for its admission policy, in whatever namespace an overlay puts it.
- apiGroups: [gantry.admission]
  resources: [accounts]
  resourceNames: [gantry]
  verbs: [hold]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gantry
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gantry}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: {{ .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [gantry-serving-cert]
  verbs: [get, list, watch]

# The last good policy, and the counts of refusals.
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [gantry-last-policy, gantry-refusals]
  verbs: [get, update]

# Whether replicas of an earlier release run.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]

# Leader election.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [gantry]
  verbs: [get, update]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gantry
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gantry}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: {{ .Release.Namespace }}
---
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
      (request.userInfo.?username.orValue('') == 'system:serviceaccount:{{ .Release.Namespace }}:gantry' ||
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
---
# An apply holds a seat in the API server while it waits for Gantry's dry-runs.
# In the level that service accounts share, those could queue behind it.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: gantry
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 40
    # Other levels use these seats while Gantry is idle.
    lendablePercent: 75
    limitResponse:
      type: Queue
      queuing: {queues: 16, handSize: 4, queueLengthLimit: 100}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: gantry
spec:
  matchingPrecedence: 950
  priorityLevelConfiguration:
    name: gantry
  distinguisherMethod:
    type: ByNamespace
  rules:
  - subjects:
    - kind: ServiceAccount
      serviceAccount:
        name: gantry
        namespace: {{ .Release.Namespace }}
    resourceRules:
    - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
    nonResourceRules:
    - {nonResourceURLs: ["*"], verbs: ["*"]}
{{- if .Values.readSecrets }}
---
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
  namespace: {{ .Release.Namespace }}
{{- end }}
{{- if (.Values.trainer).enabled }}
---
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
  namespace: {{ .Release.Namespace }}
{{- end }}
{{- if (.Values.workloads).enabled }}
---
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
  namespace: {{ .Release.Namespace }}
{{- end }}
{{- if eq .Values.certSource "self-signed" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gantry-self-signed
  namespace: {{ .Release.Namespace }}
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
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gantry-self-signed}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: {{ .Release.Namespace }}
{{- end }}
{{- if eq .Values.certSource "cert-manager" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gantry-cert-manager
  namespace: {{ .Release.Namespace }}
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
  namespace: {{ .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gantry-cert-manager}
subjects:
- kind: ServiceAccount
  name: gantry
  namespace: {{ .Release.Namespace }}
{{- end }}
---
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
      namespace: {{ .Release.Namespace }}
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
      request.userInfo.username in {{ include "gantry.controllerUsers" . }})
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
      namespace: {{ .Release.Namespace }}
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
      request.userInfo.username in {{ include "gantry.controllerUsers" . }}
# A replace with the stored spec only loses its stamps while Gantry is down, and must not stop a sync.
- name: replaced-workflows.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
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
---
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
      namespace: {{ .Release.Namespace }}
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
      request.userInfo.username in {{ include "gantry.controllerUsers" . }})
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
      namespace: {{ .Release.Namespace }}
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
      request.userInfo.username in {{ include "gantry.controllerUsers" . }}
- name: catalog.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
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
      namespace: {{ .Release.Namespace }}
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
      namespace: {{ .Release.Namespace }}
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
      namespace: {{ .Release.Namespace }}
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
      namespace: {{ .Release.Namespace }}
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
      namespace: {{ .Release.Namespace }}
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
      namespace: {{ .Release.Namespace }}
      path: /validate-policy
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: {{ .Release.Namespace }}
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [configmaps]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: the-policy
    expression: request.?name.orValue('') == 'gantry-policy'
{{- if (.Values.trainer).enabled }}
- name: trainer.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 10
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-run
  rules:
  # Generated: the kinds of /validate-run, with operations [CREATE, UPDATE].
  - apiGroups: [trainer.kubeflow.org]
    apiVersions: [v1alpha1]
    resources: [trainjobs, trainingruntimes, clustertrainingruntimes]
    operations: [CREATE, UPDATE]
  matchConditions:
  # What these two write has been judged as a part of a Workflow.
  - name: not-by-gantry-or-the-controller
    expression: |-
      !(request.userInfo.?username.orValue('') in
      ['system:serviceaccount:{{ .Release.Namespace }}:gantry'] + {{ include "gantry.controllerUsers" . }})
  # Gantry's account in another namespace, as config/rbac/dry-run-only.yaml knows it.
  - name: not-by-a-moved-gantry
    expression: |-
      !(request.userInfo.?username.orValue('').matches('^system:serviceaccount:[^:]+:gantry$') &&
      authorizer.group('gantry.admission').resource('accounts').name('gantry').check('hold').allowed() &&
      !authorizer.group('gantry.admission').resource('accounts').check('hold').allowed())
  - name: not-a-dry-run-of-the-gantry-command
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  # A suspend must never wait for Gantry. It makes no pods, and the resume is judged.
  - name: changes-more-than-a-suspend
    expression: |-
      request.operation != 'UPDATE' ||
      ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key]) ||
      object.?spec != oldObject.?spec && (
        !object.?spec.?suspend.orValue(false) ||
        [object, oldObject].exists(o, o.?spec.orValue({}).exists(key, key != 'suspend' && object.?spec[?key] != oldObject.?spec[?key])))
  # Kueue admits the TrainJob of a Workflow, which has been judged with that. Anyone can write an owner or
  # the name of Kueue's patch, so Kueue is known by its right, and its patch may only place the pods.
  - name: not-kueue-placing-a-workflows-job
    expression: |-
      !(request.operation == 'UPDATE' && request.kind.kind == 'TrainJob' &&
      oldObject.metadata.?ownerReferences.orValue([]).exists(owner, owner.apiVersion.startsWith('nvcre.nvidia.com/')) &&
      ['labels', 'annotations'].all(key, object.metadata[?key] == oldObject.metadata[?key]) &&
      [object, oldObject].all(o, o.spec.all(key, key in ['suspend', 'runtimePatches'] || object.spec[?key] == oldObject.spec[?key])) &&
      [[object, oldObject].map(o, o.spec.?runtimePatches.orValue([]).filter(patch,
        patch.manager != 'kueue.x-k8s.io/manager' ||
        patch.?trainingRuntimeSpec.?template.?spec.?replicatedJobs.orValue([]).exists(job,
          job.?template.?spec.?template.?spec.orValue({}).exists(key, !(key in ['nodeSelector', 'tolerations', 'schedulingGates'])))))
        ].all(patches, patches[0] == patches[1]) &&
      authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').namespace(request.namespace).check('update').allowed())
{{- end }}
{{- if (.Values.workloads).enabled }}
- name: job.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: [jobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?template.orValue({})]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: cronjob.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["batch"]
    apiVersions: [v1]
    resources: [cronjobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?jobTemplate.?spec.?template.orValue({})]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: pod.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: [""]
    apiVersions: [v1]
    resources: [pods]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: deployment.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: [deployments]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?template.orValue({})]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: statefulset.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["apps"]
    apiVersions: [v1]
    resources: [statefulsets]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?template.orValue({})]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: jobset.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["jobset.x-k8s.io"]
    apiVersions: [v1alpha2]
    resources: [jobsets]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      (object.?spec.?replicatedJobs.orValue([]).map(item, item.?template.?spec.?template.orValue({}))).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: leaderworkerset.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["leaderworkerset.x-k8s.io"]
    apiVersions: [v1]
    resources: [leaderworkersets]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?leaderWorkerTemplate.?leaderTemplate.orValue({})] +
      [object.?spec.?leaderWorkerTemplate.?workerTemplate.orValue({})]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: mpijob.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["kubeflow.org"]
    apiVersions: [v2beta1]
    resources: [mpijobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      (object.?spec.?mpiReplicaSpecs.orValue({}).map(key, object.spec.mpiReplicaSpecs[key].?template.orValue({}))).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: pytorchjob.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["kubeflow.org"]
    apiVersions: [v1]
    resources: [pytorchjobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      (object.?spec.?pytorchReplicaSpecs.orValue({}).map(key, object.spec.pytorchReplicaSpecs[key].?template.orValue({}))).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: raycluster.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["ray.io"]
    apiVersions: [v1]
    resources: [rayclusters]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?headGroupSpec.?template.orValue({})] +
      object.?spec.?workerGroupSpecs.orValue([]).map(item, item.?template.orValue({}))).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: rayjob.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["ray.io"]
    apiVersions: [v1]
    resources: [rayjobs]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?rayClusterSpec.?headGroupSpec.?template.orValue({})] +
      object.?spec.?rayClusterSpec.?workerGroupSpecs.orValue([]).map(item, item.?template.orValue({})) +
      [object.?spec.?submitterPodTemplate.orValue({})]).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
- name: rayservice.workloads.gantry.admission
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  timeoutSeconds: 3
  clientConfig:
    service:
      name: gantry
      namespace: {{ .Release.Namespace }}
      path: /validate-workload
  namespaceSelector:
    matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "{{ .Release.Namespace }}"]}
  rules:
  - apiGroups: ["ray.io"]
    apiVersions: [v1]
    resources: [rayservices]
    operations: [CREATE, UPDATE]
  matchConditions:
  - name: not-a-dry-run-of-gantry
    expression: |-
      !(request.?dryRun.orValue(false) && request.?options.?fieldManager.orValue('') == 'gantry-preflight')
  - name: changes-the-spec-or-its-own-metadata
    expression: |-
      request.operation != 'UPDATE' || object.?spec != oldObject.?spec ||
      !has(oldObject.metadata.ownerReferences) && ['labels', 'annotations'].exists(key, object.metadata[?key] != oldObject.metadata[?key])
  - name: asks-for-an-accelerator-and-is-by-no-controller
    expression: |-
      ([object.?spec.?rayClusterConfig.?headGroupSpec.?template.orValue({})] +
      object.?spec.?rayClusterConfig.?workerGroupSpecs.orValue([]).map(item, item.?template.orValue({}))).exists(pod,
        pod.?spec.?resourceClaims.orValue([]).size() > 0 ||
        ['gpu-fraction', 'gpu-memory'].exists(key, pod.?metadata.?annotations[?key].hasValue()) ||
        (pod.?spec.?containers.orValue([]) + pod.?spec.?initContainers.orValue([])).exists(container,
          [container.?resources.?limits.orValue({}), container.?resources.?requests.orValue({})].exists(amounts, amounts.exists(name,
            (name.contains('/') ? !name.contains('kubernetes.io/') || name.startsWith('deviceclass.resource.kubernetes.io/') : name.lowerAscii().contains('gpu')) &&
            string(amounts[name]) != '0')))) &&
      ![request.userInfo.?username.orValue('')].exists(user,
        request.operation == 'UPDATE' && user.matches('^system:serviceaccount:[^:]+:[^:]*kueue') && user.split(':')[2] != request.namespace ?
          authorizer.group('kueue.x-k8s.io').resource('workloads').subresource('status').check('update').allowed() :
        object.metadata.?ownerReferences.orValue([]).exists(owner, owner.?controller.orValue(false) && (
          user == 'system:kube-controller-manager' || user.startsWith('system:serviceaccount:') &&
          [authorizer.group(owner.apiVersion.contains('/') ? owner.apiVersion.split('/')[0] : '')].exists(group,
            group.resource(owner.kind.lowerAscii() + 's').subresource('finalizers').namespace(request.namespace).check('update').allowed() &&
            !group.resource('anything').namespace(request.namespace).check('update').allowed()))))
{{- end }}
{{- end }}
