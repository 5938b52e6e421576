apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: gantry
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: gantry
  endpoints:
  - port: metrics
