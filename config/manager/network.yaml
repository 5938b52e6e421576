# The API server is not a pod on most clusters, so no selector can name it and
# the webhook port is open. Gantry answers there only at its secret paths.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gantry
  namespace: gantry-system
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gantry
  policyTypes: [Ingress]
  ingress:
  - ports:
    - {port: 9443, protocol: TCP}
  - ports:
    - {port: 8080, protocol: TCP}
    from:
    - namespaceSelector: {}
