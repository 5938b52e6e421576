apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- policy.yaml
- state.yaml
- deployment.yaml
- service.yaml
- disruption.yaml
- network.yaml
