# Makes any install observe: it says what it would deny, denies nothing, changes no spec, and fails open.
# The webhooks of ../with-trainer and ../with-workloads fail open already.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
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
