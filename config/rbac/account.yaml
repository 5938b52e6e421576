apiVersion: v1
kind: ServiceAccount
metadata:
  name: gantry
  namespace: gantry-system
