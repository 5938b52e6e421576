apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- account.yaml
- cluster.yaml
- namespace.yaml
- dry-run-only.yaml
- fairness.yaml
configurations:
- namespace-fields.yaml
