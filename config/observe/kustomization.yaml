# For the first week on a live cluster: nothing is denied, no spec is changed,
# and every webhook fails open.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
patches:
- target: {kind: Deployment, name: gantry}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --observe}
- target: {kind: MutatingWebhookConfiguration, name: gantry}
  patch: |
    - {op: replace, path: /webhooks/0/failurePolicy, value: Ignore}
- target: {kind: ValidatingWebhookConfiguration, name: gantry}
  patch: |
    - {op: replace, path: /webhooks/0/failurePolicy, value: Ignore}
    - {op: replace, path: /webhooks/2/failurePolicy, value: Ignore}
