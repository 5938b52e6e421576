# Gantry with a certificate from cert-manager, whose CA injector fills the bundles.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../manager
- ../rbac
- ../webhook
- cert-manager.yaml
patches:
- target: {kind: Deployment, name: gantry}
  patch: |
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: --cert-source=cert-manager}
- target: {kind: .*WebhookConfiguration, name: gantry}
  patch: |
    - op: add
      path: /metadata/annotations
      value: {cert-manager.io/inject-ca-from: gantry-system/gantry-serving}
