apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gantry
  namespace: gantry-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry
