apiVersion: gantry.admission/v1alpha1
kind: Policy
rules:
  image.mutable-tag: deny
  workflow.no-effect: off
  fit.*: audit
  fit.gpus: deny
images:
  registries: [nvcr.io/nvidia/, library, "localhost:5000"]
resolve: {default: annotate, gitops: inline}
gitops:
  users: ["system:serviceaccount:flux-system:*"]
preflight:
  kinds: [Secret, JobSet.jobset.x-k8s.io]
scopes:
- namespaceSelector: {matchLabels: {env: dev}}
  rules: {"*": warn}
- namespaceSelector:
    matchExpressions: [{key: env, operator: Exists}]
  rules: {catalog.rbac: deny}
exempt:
  users: [break-glass]
  groups: [platform-*]
