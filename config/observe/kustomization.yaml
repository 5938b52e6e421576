# For the first week on a live cluster: the install of config/trainer, which only observes.
# For another install, add the component ../with-observe to an overlay of your own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../trainer
components:
- ../with-observe
