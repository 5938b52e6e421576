# Adds Jobs, Deployments and the other kinds of docs/workloads.md to any install.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- rbac.yaml
patches:
- target: {kind: ValidatingWebhookConfiguration, name: gantry}
  path: webhooks.yaml
