# Adds Kubeflow Trainer's TrainJobs and runtimes to any install.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
- rbac.yaml
patches:
- target: {kind: ValidatingWebhookConfiguration, name: gantry}
  path: webhook.yaml
