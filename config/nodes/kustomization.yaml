# Optional: keeps the serial labels and the device annotation of each GPU node current.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- rbac.yaml
- daemonset.yaml
