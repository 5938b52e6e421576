# Apply this beside an install, so that Gantry can tell whether the Secrets and keys that a run names exist.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
