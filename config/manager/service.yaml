apiVersion: v1
kind: Service
metadata:
  name: gantry
  namespace: gantry-system
  labels:
    app.kubernetes.io/name: gantry
spec:
  selector:
    app.kubernetes.io/name: gantry
  ports:
  - {name: webhook, port: 443, targetPort: webhook}
  - {name: metrics, port: 8080, targetPort: metrics}
