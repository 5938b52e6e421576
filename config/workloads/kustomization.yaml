# The install of config/trainer, which also judges the Jobs, Deployments and other workloads that ask for an accelerator.
# For another install, add the component ../with-workloads to an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../trainer
components:
- ../with-workloads
