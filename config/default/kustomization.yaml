# Gantry with a CA of its own. It needs nothing else in the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../manager
- ../rbac
- ../webhook
- self-signed.yaml
patches:
- target: {kind: Deployment, name: gantry}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cert-source=self-signed}
